"""Controls, as the descriptions that the page builds them from. A gesture names its control."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

Control: TypeAlias = dict[str, Any]


def control(kind: str, name: str, **details: Any) -> Control:
    return {"kind": kind, "name": name, **details}


def select(name: str, label: str, value: str, options: Mapping[str, str] | list[str]) -> Control:
    pairs = options.items() if isinstance(options, Mapping) else zip(options, options, strict=True)
    return control("select", name, label=label, value=value, options=list(pairs))


def slider(name: str, label: str, value: float, text: str, span: Iterable[float]) -> Control:
    """``span`` is the least value, the greatest and the step."""
    limits = dict(zip(("min", "max", "step"), span, strict=True))
    return control("range", name, label=label, value=value, text=text, **limits)


def button(name: str, label: str, tip: str = "", disabled: bool = False) -> dict[str, Any]:
    return {"name": name, "label": label, "tip": tip, "disabled": disabled}


def text(name: str, words: str, style: str = "note") -> Control:
    return control("text", name, text=words, style=style)


def words_of(controls: Iterable[Control]) -> list[str]:
    """What some controls say, for the still picture. A hint on how to use them is left out."""
    return [
        f"({control['text']})" if control["style"] == "stale" else control["text"]
        for control in controls
        if control["kind"] == "text" and control["name"] != "hint"
    ]
