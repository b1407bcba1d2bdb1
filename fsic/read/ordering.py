"""Whether separate queries give their rows in one order, so that they can be paired by position.

A scan does, through filters and computed columns. Each run of a join, a grouping, a sort with ties
or a random draw may give another order, and pairing two runs would hide any dependence.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from fsic.read.containers import is_query
from fsic.read.series import library_of

POLARS_REORDERS = re.compile(
    r"JOIN|AGGREGATE|UNIQUE|SORT BY|\.(shuffle|sample|unique|sort_by|value_counts|mode|top_k)\w*\("
)
#: A step of a Polars plan that runs once for all of its queries, with the steps indented below it.
POLARS_SHARED = re.compile(r"^( *)CACHE\[id: ([\w-]+).*\n(?:\1 .*\n)*", re.MULTILINE)
DUCKDB_KEEPS_ORDER = re.compile(r"PROJECTION|FILTER|(STREAMING_)?LIMIT\w*|STREAMING_WINDOW|UNION")
DUCKDB_ROW_NUMBERS = ("rowid ASC", ["file_index ASC", "file_row_number ASC"])


def in_one_order(arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    """The arguments, or an error if their rows cannot be paired."""
    queries = {name: data for name, data in arguments.items() if is_query(data)}
    if len(arguments) == 1 or not (odd := [k for k, v in queries.items() if _may_reorder(v)]):
        return arguments
    if len(queries) == len(arguments) and set(map(library_of, queries.values())) == {"polars"}:
        import polars as pl

        plan = pl.explain_all(queries.values())
        shared = [step for _, step in POLARS_SHARED.findall(plan)]
        is_common = shared == shared[:1] * len(queries)
        if shared and is_common and not POLARS_REORDERS.search(POLARS_SHARED.sub("", plan)):
            return dict(zip(queries, pl.collect_all(queries.values()), strict=True))
    is_polars = library_of(queries[odd[0]]) == "polars"
    load, save = ("collect", "sink_parquet") if is_polars else ("to_arrow_table", "to_parquet")
    raise ValueError(
        f"Each run of the query for {odd[0]} may give its rows in another order, as after a join, "
        "a grouping, a sort or a random draw, so they cannot be paired with the other arguments'. "
        f"Run it once for all the columns, with .{load}() or, past memory, .{save}(), and take "
        "them from the result."
    )


def _may_reorder(query: Any) -> bool:
    if library_of(query) == "polars":
        return bool(POLARS_REORDERS.search(query.explain()))
    if library_of(query) != "duckdb":
        return False
    import duckdb

    if int(duckdb.__version__.partition(".")[0]) < 2:
        raise TypeError("Pairing relations needs DuckDB 2. Upgrade it, or pass .df() of each.")
    setting = query.limit(1).select("current_setting('preserve_insertion_order')")
    if not all(map(_keeps_order, json.loads(query.explain(format="json")))):
        return True
    # A plan does not show the random() behind a column's name, but two runs do.
    first, second = (repr(query.limit(256).select("hash(*COLUMNS(*))").fetchall()) for _ in "12")
    return first != second or setting.fetchall() == [(False,)]


def _keeps_order(step: dict[str, Any], is_resorted: bool = False) -> bool:
    name, details, inputs = step["name"], step["extra_info"], step["children"]
    # For a limit, DuckDB joins the chosen rows' numbers to the table, and sorts by those.
    resorts = name == "ORDER_BY" and details["Order By"] in DUCKDB_ROW_NUMBERS
    is_harmless = resorts or (is_resorted and details.get("Join Type") == "SEMI")
    return (
        bool(not inputs or is_harmless or DUCKDB_KEEPS_ORDER.fullmatch(name))
        and not any("Sample" in key for key in details)
        and all(_keeps_order(below, is_resorted or resorts) for below in inputs)
    )
