"""What a test returns."""

import textwrap
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from fsic.engine.markup import result_html
from fsic.explain.finding import Finding
from fsic.explain.region import Region
from fsic.locations.locations import Locations
from fsic.read.table import Table
from fsic.runtime.checks import check_fraction, needs_extra
from fsic.runtime.console import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVEL = 0.05
NO_FINDING = "only nfsic_test, on columns that vary, describes a dependence"


class ConfidenceInterval(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True, repr=False, kw_only=True)
class Result:
    """The outcome of a test of independence.

    Attributes
    ----------
    statistic, statistic_name
        The statistic that the p-value comes from. For the multiscale test it is T, which combines
        all pairs of kernels and is near -log p for a strong link.
    pvalue
        In (0, 1].
    pvalue_is_bound
        True if ``pvalue`` is a conservative bound on the tail, beyond the resamples' reach.
    n
        The rows used, of which ``n_training`` went to tuning. It leaves out ``n_dropped`` rows
        with missing values and ``n_trimmed`` rows that are alone in their stratum.
    method, hypothesis
        The test's name, and its null hypothesis in words.
    null, resampling, n_resamples
        The null distribution, and for ``"permutation"`` the kind and number of resamples.
    seed
        Pass it as ``rng`` to repeat the call.
    lag
        With ``lags``: the dependence is strongest between x and the y this many rows later.
    periods
        With ``serial``: the lengths, in rows, of the cycles that were held fixed.
    adjusted
        With ``serial``: the columns whose values were tested, and are shown, less their trend and
        cycles.
    smallest_pvalue
        With ``groups``: the least that so few of them can give.
    correction
        What ``pvalue`` has been corrected for, in the explorer.
    qualifier
        What was held fixed, as ``where`` and ``direction`` put it.
    x_names, y_names, given_names
        The columns that were passed.
    determined
        With ``given``: the columns that it all but determines, so that they could not be tested.
    """

    statistic: float
    pvalue: float
    n: int
    method: str
    statistic_name: str
    hypothesis: str
    null: str
    resampling: str
    n_resamples: int
    pvalue_is_bound: bool
    seed: int
    x_names: tuple[Hashable, ...]
    y_names: tuple[Hashable, ...]
    given_names: tuple[Hashable, ...] = ()
    determined: tuple[Hashable, ...] = ()
    n_dropped: int = 0
    n_trimmed: int = 0
    n_training: int = 0
    lag: int = 0
    periods: tuple[float, ...] = ()
    adjusted: tuple[Hashable, ...] = ()
    smallest_pvalue: float = 0.0
    correction: str = ""
    qualifier: str = ""
    finding: Finding | None = field(default=None, compare=False)

    #: What the test looks for, in its words and pictures.
    link: ClassVar[str] = "dependence"
    verdict: ClassVar[str] = "Dependence was found"

    @property
    def locations(self) -> Locations | None:
        """The test locations, in the data's units.

        Those of the multiscale test describe the dependence and play no part in the p-value;
        they are computed when first asked for.
        """
        return self.finding.locations if self.finding else None

    @property
    def component_statistic(self) -> float | None:
        """NFSIC² of the pair of kernels that adds most to the statistic, or at the J locations."""
        return self.finding.dependence.statistic if self.finding else None

    @property
    def effect_size(self) -> float | None:
        """From 0 to 1: the share of information that x and y have in common, as a correlation.

        For normal data it is the size of Pearson's r. The manual's page on findings defines it.
        """
        return self.finding.effect.size if self.finding else None

    def confidence_interval(self, confidence_level: float = 0.95) -> ConfidenceInterval:
        """A confidence interval for the effect size.

        Parameters
        ----------
        confidence_level
            Between 0 and 1.

        Returns
        -------
        ConfidenceInterval
            A named tuple ``(low, high)``. It starts at 0 unless the test rejects at that level.

        Examples
        --------
        >>> import numpy as np, fsic
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 1000))
        >>> low, high = fsic.nfsic_test(x, 0.6 * x + 0.8 * noise, rng=0).confidence_interval()
        >>> low < 0.6 < high
        True
        """
        level = check_fraction("confidence_level", confidence_level)
        if self.finding is None:
            raise ValueError(f"This result has no effect size: {NO_FINDING}.")
        return ConfidenceInterval(*self.finding.effect.interval(level))

    @property
    def x_columns(self) -> tuple[Hashable, ...]:
        """The columns of x that carry the dependence, most important first."""
        return Table(tuple(self.finding.columns[0]), {}).labels if self.finding else ()

    @property
    def y_columns(self) -> tuple[Hashable, ...]:
        """The columns of y that carry the dependence, most important first."""
        return Table(tuple(self.finding.columns[1]), {}).labels if self.finding else ()

    @property
    def regions(self) -> tuple[Region, ...]:
        """Boxes with more rows than independence predicts, the clearest first; then with fewer."""
        return self.finding.regions if self.finding else ()

    @property
    def direction(self) -> str | None:
        """Which way the link runs, in words, if it mostly rises or mostly falls."""
        words = self.finding and self.finding.direction
        return self._qualified(words) if words else None

    @property
    def where(self) -> str | None:
        """The leading region in words, with its observed and expected rows."""
        region = self.finding and self.finding.region
        return self._in_words(region) if region else None

    def _in_words(self, region: Region) -> str:
        return self._qualified(region.in_words(self.adjusted))

    def _qualified(self, words: str) -> str:
        return f"{words}, {self.qualifier}" if self.qualifier else words

    def to_dict(self) -> dict[str, Any]:
        """The result as one row for a data frame: numbers, text and None.

        Examples
        --------
        >>> import pandas as pd, fsic
        >>> survey = fsic.datasets.anes96()
        >>> results = [fsic.nfsic_test(survey[name], survey.vote, rng=0) for name in ("PID", "age")]
        >>> pd.DataFrame(result.to_dict() for result in results).x.tolist()
        ['PID', 'age']
        """
        low, high = self.confidence_interval() if self.finding else (None, None)
        region = self.finding and self.finding.region
        names = {"x": self.x_names, "y": self.y_names, "given": self.given_names}
        columns = {"x_columns": self.x_columns, "y_columns": self.y_columns}
        return {
            **{key: ", ".join(map(str, labels)) or None for key, labels in names.items()},
            **{key: getattr(self, key) for key in ("n", "n_dropped", "statistic", "pvalue")},
            "pvalue_is_bound": self.pvalue_is_bound,
            "effect_size": self.effect_size,
            "effect_low": low,
            "effect_high": high,
            **{key: ", ".join(map(str, labels)) or None for key, labels in columns.items()},
            "where": self.where,
            "observed": region and region.observed,
            "expected": region and region.expected,
            "direction": self.direction,
            **{key: getattr(self, key) for key in ("lag", "method", "hypothesis", "null")},
            "n_resamples": self.n_resamples,
            "seed": self.seed,
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the rows, where they gather or thin out, and the leading region.

        Parameters
        ----------
        ax
            If given, only the picture of the two leading columns is drawn, into it.

        Returns
        -------
        matplotlib.axes.Axes
            That picture's, in the data's units.

        Examples
        --------
        >>> import fsic
        >>> fsic.nfsic_test(*fsic.datasets.sinusoid(500, rng=0), rng=0).plot().get_xlabel()
        'x'
        """
        with needs_extra("plot", "Plotting"):
            from fsic.plots.result import plot_result

        return plot_result(self, ax)

    def remarks(self) -> list[str]:
        """Everything that the result has to say beyond its statistic and p-value."""
        if self.null == "permutation":
            basis = f"{self.n_resamples:,} {self.resampling}"
            if self.pvalue_is_bound:
                basis = f"a tail bound, beyond the reach of {basis}"
        else:
            basis = f"the approximate {self.null} null"
        if self.correction:
            basis += f", corrected for {self.correction}"
        lines = [f"null hypothesis: {self.hypothesis}"]
        if self.given_names:
            lines.append(f"held fixed: {listed(self.given_names)}")
        if self.adjusted:
            lines.append(f"detrended and seasonally adjusted: {listed(self.adjusted)}")
        if self.determined:
            lines.append(f"Nothing is left of {listed(self.determined)} to test, after adjustment.")
        if self.n_resamples or self.null != "permutation":
            lines.append(f"p-value from {basis}")
        elif self.correction:
            lines.append(f"p-value corrected for {self.correction}")
        if self.smallest_pvalue > 0.001:
            lines.append(f"smallest possible p-value: {self.smallest_pvalue:.2g}")
        if self.pvalue > LEVEL:
            return [*lines, f"No {self.link} was found at the {LEVEL:.0%} level."]
        lines.append(f"{self.verdict} at the {LEVEL:.0%} level.")
        if self.finding:
            lines += self._findings()
        if self.lag:
            first, second = ("x", "y") if self.lag > 0 else ("y", "x")
            lines.append(
                f"lag: {first} leads {second} by {abs(self.lag)} row{'s' * (abs(self.lag) > 1)}"
            )
        return lines

    def _findings(self) -> list[str]:
        size, (low, high) = self.effect_size or 0.0, self.confidence_interval()
        digits = 2 if size >= 0.1 or not size else 1 - int(np.floor(np.log10(high)))
        lines = [
            f"effect size: {size:.{digits}f} (95% interval {low:.{digits}f} to {high:.{digits}f})"
        ]
        lines += self._columns()
        fewer = next((r for r in self.regions if r.observed < r.expected), None)
        parts = {
            "direction": self.direction,
            "where": self.where,
            "fewer": fewer and self._in_words(fewer),
        }
        return lines + [f"{key}: {words}" for key, words in parts.items() if words]

    def rows(self) -> str:
        """How many rows were used, and what became of the others."""
        notes = {
            "of them for tuning": self.n_training,
            "dropped for missing values": self.n_dropped,
            "left out, as alone in their stratum": self.n_trimmed,
        }
        return "; ".join([f"{self.n:,} rows", *(f"{n:,} {note}" for note, n in notes.items() if n)])

    def _data(self) -> str:
        return f"{listed(self.x_names)} against {listed(self.y_names)} ({self.rows()})"

    def _columns(self) -> list[str]:
        has_choice = len(self.x_names) + len(self.y_names) > 2
        return [f"columns: {listed(self.x_columns)} with {listed(self.y_columns)}"] * has_choice

    def _lines(self) -> list[str]:
        return [
            f"data:  {self._data()}",
            f"{self.statistic_name} = {self.statistic:.5g}, "
            f"p-value {'<' if self.pvalue_is_bound else '='} {self.pvalue:.3g}",
            *self.remarks(),
        ]

    def __repr__(self) -> str:
        wrapped = (textwrap.fill(line, 100, subsequent_indent="    ") for line in self._lines())
        return printable("\n".join(["", f"\t{self.method}", "", *wrapped, ""]))

    def _repr_html_(self) -> str:
        return result_html(self.method, self._lines())


def listed(labels: tuple[Hashable, ...], most: int = 5) -> str:
    shown = ", ".join(map(str, labels[: most - (len(labels) > most)]))
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most + 1:,} more"
