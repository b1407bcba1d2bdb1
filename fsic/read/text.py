"""Text that is not a category at heart, as when a file was read without its types.

Text is converted only where it can be read in one way, and never so that two labels merge.
"""

import datetime as dt
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from fsic.read.objects import from_distinct
from fsic.read.table import Column, Table

#: A label's number or date. It raises a ValueError for a label of another form.
Parser: TypeAlias = Callable[[str], Any]

#: Up to this many whole numbers pass for the codes of a category without remark.
FEW_LEVELS = 20
INSPECTED_LEVELS = 100

MONTHS = "january february march april may june july august september october november december"
MONTH_OF = {name[:size]: j for j, name in enumerate(MONTHS.split(), 1) for size in (3, 4, 9)}
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?")
NAMED_DATE = re.compile(
    r"(?:(\d\d?)\W*([a-z]+)|([a-z]+)\W*(\d\d?)(?:st|nd|rd|th)?)\W+(\d{4})", re.I
)
#: A currency, a number and a unit. After letters, as in "x12", a number is part of a name.
QUANTITY = re.compile(
    r"([$€£¥]?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*((?:[^\W\d_]|[%‰°$€£¥])[^\d,:+-]*|)"
)
WHOLE = re.compile(r"[-+]?\d+")
THOUSANDS = re.compile(r"\D*[1-9]\d{0,2}\.\d{3}\D*")
#: What looks like dates or numbers in any spelling, such as 01/02/2024, 14:35, 1,500 and <0.5.
LOOKALIKES = {
    "dates": re.compile(
        r"\d{1,4}[-/. ]\d\d?[-/. ]\d{1,4}([ T,].*)?|\d{4}[-/ ]?[QWM]\d\d?|\d{4}[-/]\d\d|\d\d?/\d{4}"
        r"|[012]?\d:[0-5]\d(\D.*)?|\d+年.*|\d\d?\W+\w{3,}\W+\d{4}.*"
        rf"|(?=.*\d\d)(.*[^a-z])?({'|'.join(MONTH_OF)})([^a-z].*)?",
        re.I,
    ),
    "numbers": re.compile(
        r"[^\w\s]{0,3}\s*\d[\d.,'\s]*(e[-+]?\d+)?(\D{1,12}\d?)?|[A-Z]{3}\s*-?\d+[.,][\d.,]+", re.I
    ),
}


def with_text_parsed(table: Table) -> Table:
    """The table, with its text as numbers or dates wherever it plainly spells them."""
    for column in table.columns:
        if column.is_text and column.levels and (parse := parser_for(column.levels)):
            table = parsed(table, column, parse)
    return table


def parsed(table: Table, column: Column, parse: Parser) -> Table:
    plain = Column(column.label, named=column.named, position=column.position)
    vector = from_distinct([parse(level.strip()) for level in column.levels], plain)
    columns = tuple(vector.column if c is column else c for c in table.columns)
    data = {**table.data, column.position: vector.values[table.values(column)]}
    return replace(table, columns=columns, data=data)


def parser_for(levels: Sequence[str]) -> Parser | None:
    labels = list(dict.fromkeys(level.strip() for level in levels))
    for parse in (_date, _quantity_parser(labels)):
        try:
            # By repr, -0.00 may join 0.00, but 1.10 may not join 1.1.
            if parse and len({repr(parse(label)) for label in labels}) == len(labels):
                return parse
        except ValueError:
            continue
    return None


def are_codes(levels: Sequence[str]) -> bool:
    """Whole numbers may name things, as postcodes do, so they stay categories."""
    return all(WHOLE.fullmatch(level.strip()) for level in levels)


def disguise(column: Column) -> str | None:
    """Advice for text that looks like numbers or dates, but could not be read as such."""
    labels = column.labels
    if not column.is_text or (len(labels) <= FEW_LEVELS and are_codes(labels)):
        return None
    first = [label.strip() for label in labels[:INSPECTED_LEVELS]]
    for what, pattern in LOOKALIKES.items():
        # A few labels with digits, such as "1st" and "2+", are an ordinary category.
        fewest = 2 if what == "dates" else 6
        if sum(bool(pattern.fullmatch(label)) for label in first) >= max(0.8 * len(first), fewest):
            parse = _date if what == "dates" else _quantity_parser(first[:1]) or float
            odd = next((v for v in labels if not _accepts(parse, v)), labels[0])
            return f"holds {what} as text, such as {odd!r}, which are categories until converted"
    return None


def variants(column: Column) -> str | None:
    """Advice for labels that differ only in how they are typed. They may be meant to differ."""
    seen: dict[str, str] = {}
    for level in column.levels:
        plain = "".join(unicodedata.normalize("NFKC", level).casefold().split()).removesuffix(".")
        if (other := seen.setdefault(plain, level)) != level:
            return (
                f"has labels that differ only in how they are typed, such as {other!r} and "
                f"{level!r}, and they count as different"
            )
    return None


def _date(label: str) -> dt.datetime:
    if ISO_DATE.fullmatch(label):
        return dt.datetime.fromisoformat(label)
    # strptime would read the month's name in the language of the machine's locale.
    parts = NAMED_DATE.fullmatch(label)
    if parts and (month := MONTH_OF.get((parts[2] or parts[3]).lower())):
        return dt.datetime(int(parts[5]), month, int(parts[1] or parts[4]))
    raise ValueError(label)


def _quantity_parser(labels: Sequence[str]) -> Parser | None:
    """For numbers that all have the currency and the unit of the first."""
    first = QUANTITY.fullmatch(labels[0]) if labels else None
    # Beside 987, the point in 1.234 may separate thousands.
    pointed = [label for label in labels if "." in label]
    is_ambiguous = 0 < len(pointed) < len(labels) and all(map(THOUSANDS.fullmatch, pointed))
    if first is None or is_ambiguous or are_codes(labels):
        return None
    currency, _, unit = first.groups()

    def parse(label: str) -> float:
        parts = QUANTITY.fullmatch(label)
        if not parts or (parts[1], parts[3]) != (currency, unit) or abs(float(parts[2])) > 1e308:
            raise ValueError(label)
        return float(parts[2])

    return parse


def _accepts(parse: Parser, label: str) -> bool:
    try:
        parse(label.strip())
    except ValueError:
        return False
    return True
