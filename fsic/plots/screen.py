"""A screen's table as a matrix."""

import textwrap
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from fsic.engine.result import LEVEL, listed
from fsic.plots.text import BARE_LEGEND, SLANTED, numbered, plain, plain_labels
from fsic.runtime.arrays import Floats, Indices, Mask
from fsic.runtime.checks import needs_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NAMES = 40
NEEDED = ("x", "y", "effect_size", "pvalue_adjusted", "missed_by_correlation")


class Matrix(NamedTuple):
    """The pairs among some columns."""

    rows: list[str]
    columns: list[str]
    #: Each cell's row in the screen's table, or -1.
    pairs: Indices
    #: The effect size of discoveries, 0 for other pairs, NaN where nothing was tested.
    effects: Floats
    missed: Mask
    #: What the matrix leaves out, if anything, in words.
    note: str = ""


class Pairs(NamedTuple):
    """A screen's table, with a number for each column."""

    names: list[str]
    x: Indices
    y: Indices
    #: As in ``Matrix``.
    effects: Floats
    missed: Mask
    is_found: Mask

    @classmethod
    def of(cls, names: list[str], x: Any, y: Any, effects: Any, pvalues: Any, missed: Any) -> Self:
        is_found = np.array(pvalues, dtype=float) <= LEVEL
        shown = np.array(effects, dtype=float) * is_found
        return cls(names, np.array(x), np.array(y), shown, np.array(missed, dtype=bool), is_found)

    def axes(self, some: Indices) -> tuple[Indices, Indices]:
        """The rows and columns of a matrix of some pairs, in the order in which they appear."""
        has_target = bool((self.y == self.y[0]).all())
        both = self.x[some] if has_target else np.column_stack([self.x, self.y])[some].ravel()
        distinct, firsts = np.unique(both, return_index=True)
        rows = distinct[firsts.argsort()]
        return rows, self.y[:1] if has_target else rows

    def matrix(self, rows: Indices, columns: Indices) -> Matrix:
        row_of, column_of = np.full((2, len(self.names)), -1)
        row_of[rows], column_of[columns] = np.arange(len(rows)), np.arange(len(columns))
        # Where pairs share a cell, the earliest in the table has it.
        pairs = np.full((len(rows), len(columns)), len(self.x))
        for i, j in ((row_of[self.x], column_of[self.y]), (row_of[self.y], column_of[self.x])):
            inside = np.flatnonzero((i >= 0) & (j >= 0))
            np.minimum.at(pairs, (i[inside], j[inside]), inside)
        pairs[pairs == len(self.x)] = -1
        effects = np.where(pairs < 0, np.nan, self.effects[pairs])
        down, across = ([self.names[j] for j in axis] for axis in (rows, columns))
        return Matrix(down, across, pairs, effects, self.missed[pairs] & (pairs >= 0))


def screen_matrix(screened: Any) -> Matrix:
    import narwhals.stable.v2 as nw

    frame = nw.from_native(screened, eager_only=True)
    if absent := [name for name in NEEDED if name not in frame.columns]:
        raise ValueError(f"The table has no column {absent[0]!r}. Pass what fsic.screen returned.")
    return pair_matrix(*(frame[name].to_list() for name in NEEDED))


def pair_matrix(x: list[str], y: list[str], effects: Any, pvalues: Any, missed: Any) -> Matrix:
    """The matrix of the columns that come first in a screen's table."""
    x, y = [*map(str, x)], [*map(str, y)]
    if len(set(y)) == 1:  # against a target, each row is a column of its own
        x = numbered([y[0], *x])[1:]
    names = {name: j for j, name in enumerate(dict.fromkeys(x + y))}
    first, second = ([names[name] for name in side] for side in (x, y))
    pairs = Pairs.of(list(names), first, second, effects, pvalues, missed)
    rows, columns = pairs.axes(np.arange(len(x)))
    matrix, notes = pairs.matrix(rows[:MAX_NAMES], columns[:MAX_NAMES]), []
    if len(rows) > MAX_NAMES:
        found = pairs.is_found[np.unique(matrix.pairs[matrix.pairs >= 0])].sum()
        notes.append(
            f"Shown: the first {MAX_NAMES} of {len(rows):,} columns, "
            f"with {found:,} of the {pairs.is_found.sum():,} findings."
        )
    if shared := sorted({a for a, b in zip(x, y, strict=True) if a == b}):
        notes.append(f"Columns that share a name ({listed(tuple(shared))}) show their strongest.")
    return matrix._replace(note=" ".join(notes))


def plot_screen(screened: Any, ax: "Axes | None" = None) -> "Axes":
    """Draw a screen as a matrix, with a dot on the pairs that correlation misses.

    It shows the 40 columns that come first in the table, and says what that leaves out.

    Parameters
    ----------
    screened
        What `screen` returned.
    ax
        Axes to draw into; by default those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import fsic
    >>> ax = fsic.plot_screen(fsic.screen(fsic.datasets.anes96(), "vote", rng=0))
    >>> ax.get_yticklabels()[0].get_text()
    'PID'
    """
    with needs_extra("plot", "Plotting"):
        import matplotlib.pyplot as plt

    matrix = screen_matrix(screened)
    height, width = matrix.pairs.shape
    size = (4.2 + 0.28 * max(width, 3), 2.2 + 0.28 * max(height, 5))
    ax = ax or plt.subplots(figsize=size, layout="constrained")[1]
    colours = plt.get_cmap("Blues").with_extremes(bad="#dddddd", under="white")
    cells = ax.pcolormesh(
        matrix.effects, cmap=colours, vmin=1e-9, vmax=1, edgecolors="#eeeeee", linewidth=0.5
    )
    rows, columns = np.argwhere(matrix.missed).T + 0.5
    dots = ax.scatter(columns, rows, s=40, facecolor="#ee7733", edgecolor="white")
    dots.set_label("correlation misses it")
    ax.set_xticks(np.arange(width) + 0.5, plain_labels(matrix.columns), **SLANTED)
    ax.set_yticks(np.arange(height) + 0.5, plain_labels(matrix.rows))
    ax.set(ylim=(height, 0), aspect="equal" if width > 1 else "auto")
    ax.set_xlabel(textwrap.fill(plain(matrix.note, 300), 40 + 2 * width))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), **BARE_LEGEND)
    ax.figure.colorbar(cells, ax=ax, shrink=0.7, label="effect size (white: none found)")
    return ax
