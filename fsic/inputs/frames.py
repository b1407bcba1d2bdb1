"""Columns handed back in the user's own kind of data frame."""

from typing import Any

import numpy as np

from fsic.inputs.libraries import library_of


def frame_like(original: Any, columns: dict[str, Any]) -> Any:
    """Arrays and lists of text as a frame of the library of ``original``, or else of pandas."""
    import narwhals.stable.v2 as nw

    library = library_of(original)
    backend: Any = library if library in ("polars", "pyarrow") else "pandas"
    frame = nw.from_dict(columns, backend=backend)
    if backend != "pandas":  # these tell a null from a NaN, and cannot guess the type of all nulls
        floats = [
            name
            for name, values in columns.items()
            if isinstance(values, np.ndarray) and values.dtype == float
        ]
        texts = [name for name, values in columns.items() if isinstance(values, list)]
        frame = frame.with_columns(nw.col(floats).fill_nan(None), nw.col(texts).cast(nw.String))
    return frame.to_native()
