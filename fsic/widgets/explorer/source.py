"""Python code that opens an explorer again, as it is now."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from fsic.engine.options import Options
from fsic.engine.result import listed
from fsic.locations.locations import Locations
from fsic.read.table import Table


class Call(NamedTuple):
    """How the explorer gets its data."""

    #: The variables that it takes by position, and what each must be, unless ``before`` sets it.
    data: dict[str, str]
    function: str = "fsic.widgets.Explorer"
    before: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()


def described(table: Table) -> str:
    """What a variable held. ``repr`` keeps a name from breaking out of its comment."""
    names = tuple(repr(column.name) for column in table.columns if column.named)
    count = len(table.columns)
    return listed(names) if len(names) == count else f"{count:,} column{'s' * (count > 1)}"


def code(
    call: Call, locations: Locations, options: Options, others: Mapping[str, Table], **own: Any
) -> str:
    """A variable that is missing raises its NameError on the line that says what it must be."""

    def line(argument: str, name: str, meaning: str) -> str:
        return f"    {argument}," + f"  # define {name} as before: {meaning}" * bool(meaning)

    lines = [line(name, name, meaning) for name, meaning in call.data.items()]
    lines += [line(f"{name}={name}", name, described(others[name])) for name in options.others]
    lines += [f"    {keyword}," for keyword in call.keywords]
    unsaid = {"rng", "workers", "progress", "compares_samples", *options.others}
    for option in fields(options):
        value = getattr(options, option.name)
        if option.init and option.name not in unsaid and repr(value) != repr(option.default):
            own[option.name] = getattr(value, "tolist", lambda v=value: v)()
    own = {name: value for name, value in own.items() if value is not None} | {"rng": options.seed}
    lines += [f"    {name}={value!r}," for name, value in own.items()]
    lines.append(f"    locations=fsic.Locations.from_json({locations.to_json()!r}),")
    opening = ["import fsic", "", *call.before, f"explorer = {call.function}("]
    return "\n".join([*opening, *lines, ")", "explorer"])
