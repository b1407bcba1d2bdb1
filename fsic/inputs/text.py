"""Text that is not a category at heart, as when a file was read without its types."""

import datetime as dt
import re
from collections.abc import Sequence
from typing import Any

from fsic.inputs.axis import Axis

#: Text with no more levels than this is a category, however its levels look, unless they are dates.
FEW_LEVELS = 20
INSPECTED_LEVELS = 100

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?")
DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
WHOLE = re.compile(r"[-+]?\d+")
#: What could be read in more than one way, such as 01/02/2024 and 1,500.
LOOKALIKES = {
    "dates": re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?"),
    "numbers": re.compile(r"[-+$€£]?\d[\d.,\s]*(e[-+]?\d+)?%?", re.IGNORECASE),
}


def parsed(levels: Sequence[str]) -> list[Any] | None:
    """The dates or numbers that the levels plainly spell. Whole numbers may be codes, so stay."""
    if all(ISO_DATE.fullmatch(level.strip()) for level in levels):
        try:
            return [dt.datetime.fromisoformat(level.strip()) for level in levels]
        except ValueError:
            return None
    is_decimal = len(levels) > FEW_LEVELS and all(DECIMAL.fullmatch(v.strip()) for v in levels)
    return [float(level) for level in levels] if is_decimal and not are_codes(levels) else None


def are_codes(levels: Sequence[str]) -> bool:
    return all(WHOLE.fullmatch(level.strip()) for level in levels)


def disguise(axis: Axis) -> str | None:
    """Advice for a category whose many levels look like numbers or dates."""
    if not axis.is_category or len(axis.levels) <= FEW_LEVELS:
        return None
    first = [level.strip() for level in axis.levels[:INSPECTED_LEVELS]]
    for what, pattern in LOOKALIKES.items():
        if sum(bool(pattern.fullmatch(level)) for level in first) >= 0.9 * len(first):
            plain = ISO_DATE if what == "dates" else DECIMAL
            odd = next((v for v in axis.levels if not plain.fullmatch(v.strip())), axis.levels[0])
            return f"holds {what} as text, such as {odd!r}, which are categories until converted"
    return None
