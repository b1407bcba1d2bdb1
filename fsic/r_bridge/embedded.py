"""The R package's functions in rpy2's R, with values passed as reticulate passes them."""

from functools import cache
from typing import Any

import numpy as np
from rpy2 import rinterface as ri

from fsic.r_bridge.calls import call
from fsic.read.rpy2 import r_functions, to_python


def attach() -> None:
    functions = r_functions()
    functions["backend"]["call"] = _callback()
    functions["attach_exports"](functions)


@cache  # R crashes if Python frees the callback
def _callback() -> Any:
    return ri.rternalize(lambda name, arguments: _to_r(call(name[0], to_python(arguments))))


def _to_r(value: Any) -> Any:
    if value is None:
        return ri.NULL
    if isinstance(value, dict):
        named = ri.ListSexpVector([_to_r(item) for item in value.values()])
        named.names = ri.StrSexpVector(list(value))
        return named
    if isinstance(value, list):
        if all(isinstance(item, str) for item in value):
            return ri.StrSexpVector(value)
        return ri.ListSexpVector([_to_r(item) for item in value])
    if isinstance(value, np.ndarray):
        array = ri.FloatSexpVector.from_memoryview(memoryview(value.astype(float).ravel(order="F")))
        array.do_slot_assign("dim", ri.IntSexpVector(value.shape))
        return array
    kinds = {bool: ri.BoolSexpVector, int: ri.IntSexpVector, str: ri.StrSexpVector}
    return kinds.get(type(value), ri.FloatSexpVector)([value])
