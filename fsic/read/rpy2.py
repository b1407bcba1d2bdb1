"""rpy2's objects, read by the R package's own code, which knows R's types."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rpy2 import rinterface as ri

from fsic.read.r import Encoded, decode, from_encoded
from fsic.read.series import from_series, library_of
from fsic.read.table import Column, Table
from fsic.read.vectors import NESTED, Vector, table_of


@cache
def r_functions() -> Any:
    """The R package's source, run in an environment of rpy2's R."""
    ri.initr()
    functions = ri.baseenv["new.env"](parent=ri.baseenv)
    package = Path(__file__).parents[1]  # a wheel has the source within it, and a clone beside it
    folder = next(filter(Path.is_dir, (root / "r_bridge/R" for root in (package, package.parent))))
    for file in sorted(folder.glob("*.R")):
        ri.baseenv["sys.source"](str(file), functions)
    return functions


def from_rpy2(data: Any, argument: str) -> Table:
    return decode(_encoded(data, argument), argument)


def mixed_table(columns: list[tuple[Column, Any]], argument: str) -> Table:
    """A dict's columns. Those from R go to it in one list, so that it pairs series by time."""
    from_r = {column: values for column, values in columns if library_of(values) == "rpy2"}
    vectors = ri.ListSexpVector(list(from_r.values()))
    vectors.names = ri.StrSexpVector([column.name for column in from_r])
    encoded = _encoded(vectors, argument)
    if len(encoded) != len(from_r) or encoded[0]["kind"] == "sparse":
        raise TypeError(f"{argument} {NESTED}")
    entries = dict(zip(from_r, encoded, strict=True))

    def convert(values: Any, column: Column) -> Vector:
        entry = entries.get(column)
        return from_encoded(entry, column) if entry else from_series(values, column)

    columns = [(c, np.ravel(entries[c]["values"]) if c in entries else v) for c, v in columns]
    return table_of(columns, convert, argument)


def _encoded(data: Any, argument: str) -> list[Encoded]:
    reply = to_python(r_functions()["encode_for_python"](data, argument))
    if isinstance(reply, str):
        raise TypeError(reply)
    return reply


def to_python(value: Any) -> Any:
    """Plain R values, as reticulate passes them."""
    if value.typeof == ri.RTYPES.NILSXP:
        return None
    if value.typeof == ri.RTYPES.VECSXP:
        items, names = [to_python(item) for item in value], value.names
        return items if names.typeof == ri.RTYPES.NILSXP else dict(zip(names, items, strict=True))
    if "dim" in value.list_attrs():
        # A copy, since R may free or reuse its own memory.
        return np.array(value.memoryview()) if len(value) else np.zeros(0)
    items = list(value)
    return items[0] if len(items) == 1 else items
