"""What a test returns."""

import textwrap
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from fsic.explain.finding import Finding
from fsic.locations.locations import Locations
from fsic.runtime.checks import needs_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVEL = 0.05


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
    finding: Finding | None = field(default=None, compare=False)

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
        """From 0 to 1: the correlation between the features of x and of y that agree most."""
        return self.finding.dependence.effect_size if self.finding else None

    @property
    def x_columns(self) -> tuple[Hashable, ...]:
        """The columns of x that carry the dependence, most important first."""
        return self.finding.dependence.sample.x.labels if self.finding else ()

    @property
    def y_columns(self) -> tuple[Hashable, ...]:
        """The columns of y that carry the dependence, most important first."""
        return self.finding.dependence.sample.y.labels if self.finding else ()

    @property
    def where(self) -> str | None:
        """The region that departs most from independence, in words."""
        if self.finding and self.given_names:
            return f"{self.finding.where}, adjusted for {listed(self.given_names)}"
        if self.finding and {*self.adjusted} & {*self.x_columns, *self.y_columns}:
            return f"{self.finding.where}, in adjusted values"
        return self.finding.where if self.finding else None

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the data, the witness and the locations.

        Parameters
        ----------
        ax
            If given, only the map of the two leading columns is drawn, into it.

        Returns
        -------
        matplotlib.axes.Axes
            The map's.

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
            return [*lines, f"No dependence was found at the {LEVEL:.0%} level."]
        lines.append(f"Dependence was found at the {LEVEL:.0%} level.")
        if self.finding:
            lines.append(f"effect size: {self.effect_size:.2f} (0 is none, 1 is a perfect link)")
            if len(self.x_names) + len(self.y_names) > 2:
                lines.append(f"columns: {listed(self.x_columns)} with {listed(self.y_columns)}")
            lines.append(f"where: {self.where}")
        if self.lag:
            first, second = ("x", "y") if self.lag > 0 else ("y", "x")
            lines.append(
                f"lag: {first} leads {second} by {abs(self.lag)} row{'s' * (abs(self.lag) > 1)}"
            )
        return lines

    def rows(self) -> str:
        """How many rows were used, and what became of the others."""
        notes = {
            "of them for tuning": self.n_training,
            "dropped for missing values": self.n_dropped,
            "left out, as alone in their stratum": self.n_trimmed,
        }
        return "; ".join([f"{self.n:,} rows", *(f"{n:,} {note}" for note, n in notes.items() if n)])

    def __repr__(self) -> str:
        lines = [
            f"data:  {listed(self.x_names)} against {listed(self.y_names)} ({self.rows()})",
            f"{self.statistic_name} = {self.statistic:.5g}, "
            f"p-value {'<' if self.pvalue_is_bound else '='} {self.pvalue:.3g}",
            *self.remarks(),
        ]
        wrapped = (textwrap.fill(line, 100, subsequent_indent="    ") for line in lines)
        return "\n".join(["", f"\t{self.method}", "", *wrapped, ""])


def listed(labels: tuple[Hashable, ...]) -> str:
    shown = ", ".join(map(str, labels[: 5 if len(labels) <= 5 else 4]))
    return shown if len(labels) <= 5 else f"{shown} and {len(labels) - 4:,} more"
