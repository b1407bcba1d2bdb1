"""Checks on options and extras, and warnings that point at the caller's own line."""

import contextlib
import os
import sys
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from fsic.runtime.arrays import Seed

PACKAGE = f"{Path(__file__).parent.parent}{os.sep}"
_is_silent = ContextVar("is_silent", default=False)


class DataWarning(UserWarning):
    """The test ran, but something about the data bears on its result."""


@contextmanager
def silenced() -> Iterator[None]:
    """No ``DataWarning`` on this thread. Python's own filters would silence every thread."""
    token = _is_silent.set(True)
    try:
        yield
    finally:
        _is_silent.reset(token)


def warn(message: str) -> None:
    if _is_silent.get():
        return
    frame, depth = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith((PACKAGE, contextlib.__file__)):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, DataWarning, stacklevel=depth)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        options = ", ".join(f'"{choice}"' for choice in choices)
        raise ValueError(f"{name} must be one of {options}; got {value!r}.")


def check_count(name: str, value: Any, least: int = 1, most: float = np.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    if int(value) > most:
        raise ValueError(f"{name} is limited to {most:,}; got {value:,}.")
    return int(value)


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def check_nonnegative(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number of at least 0; got {value!r}.")
    return float(value)


def check_fraction(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ValueError(f"{name} must be a number between 0 and 1; got {value!r}.")
    return float(value)


def resolve_seed(rng: Seed) -> int:
    """One whole number that stands for ``rng``: passing it as ``rng`` repeats the call."""
    if isinstance(rng, Integral) and int(rng) >= 0:
        return int(rng)
    try:
        return int(np.random.default_rng(rng).integers(2**53))
    except (TypeError, ValueError):
        raise ValueError(
            "rng must be None, a whole number of at least 0, or anything else that "
            f"numpy.random.default_rng takes; got {rng!r}."
        ) from None


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Around imports: a missing package gives the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{feature} needs the package {error.name}. In your clone of fsic, run: "
            f'pip install ".[{extra}]"',
            name=error.name,
        ) from error
