"""Which library a value comes from, found without importing any."""

from typing import Any

from array_api_compat import is_array_api_obj, is_dask_array, is_writeable_array

from fsic.runtime.arrays import is_numpy

FRAME_LIBRARIES = ("pandas", "polars", "pyarrow")


def library_of(data: Any) -> str:
    """The top-level package of its type, or the frame library that its type extends."""
    packages = [kind.__module__.partition(".")[0] for kind in type(data).__mro__]
    return next((package for package in packages if package in FRAME_LIBRARIES), packages[0])


def is_lazy(data: Any) -> bool:
    """Whether it is a Dask array, frame or series."""
    return is_dask_array(data) or type(data).__module__.startswith("dask.dataframe")


def is_on_device(data: Any) -> bool:
    """Whether fsic computes in the array's own library, which must allow updates in place."""
    is_other = not (is_numpy(data) or is_lazy(data)) and is_array_api_obj(data)
    return is_other and is_writeable_array(data)
