"""What a comparison of samples returns."""

from dataclasses import dataclass
from typing import Any, ClassVar

from fsic.engine.result import Result, listed


@dataclass(frozen=True, repr=False, kw_only=True)
class Comparison(Result):
    """A `Result` in which x is the samples' columns, and y is each row's sample.

    Attributes
    ----------
    sizes
        The rows that were passed in each sample, by its name.
    """

    sizes: tuple[tuple[str, int], ...]

    link: ClassVar[str] = "difference"
    verdict: ClassVar[str] = "A difference was found"

    @property
    def changes(self) -> tuple[str, ...]:
        """In words: levels that are new or gone, and shares of missing values that moved."""
        return self.finding.changes if self.finding else ()

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"changes": "; ".join(self.changes) or None}

    def _data(self) -> str:
        sizes = ", ".join(f"{name} {n:,}" for name, n in self.sizes)
        return f"{listed(self.x_names)} in {len(self.sizes)} samples ({self.rows()}: {sizes})"

    def _columns(self) -> list[str]:
        named = [f"columns that differ: {listed(self.x_columns, 12)}"] * (len(self.x_names) > 1)
        return [*named, *(f"change: {words}" for words in self.changes)]
