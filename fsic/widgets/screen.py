"""A screen's pairs, each of which opens in the explorer."""

from typing import Any

import numpy as np
import traitlets

from fsic.analyses.plan import plan_screen
from fsic.analyses.screen import frame_like, run_screen
from fsic.engine.options import Options, Period
from fsic.runtime.arrays import Seed
from fsic.runtime.checks import check_count
from fsic.widgets import pictures
from fsic.widgets.controls import text, words_of
from fsic.widgets.explorer import Explorer, Inset
from fsic.widgets.finder import Finder
from fsic.widgets.page import Gesture, Page, Still

#: The options that a pair's explorer takes from the screen.
PASSED = ("strata", "groups", "serial", "lags", "period", "given", "nan_policy", "rng")


class ScreenExplorer(Page):
    """Screen a table, and browse its pairs in a matrix and a ranked list.

    Parameters
    ----------
    table, target, adjust, n_resamples, strata, groups, serial, lags, period, given, rng
        As for `fsic.screen`, as are ``workers`` and ``progress``.

    Attributes
    ----------
    results
        What `fsic.screen` returns.
    search
        A trait: only pairs with a name that contains this text are listed. A comma separates two.
    explorer
        The `Explorer` of the open pair, a trait. The pair was picked from all rows, so its
        Test reports the screen's adjusted p-value.

    Examples
    --------
    >>> import fsic
    >>> fsic.widgets.ScreenExplorer(fsic.datasets.anes96(), "vote", rng=0).results.x[0]
    'PID'
    """

    search = traitlets.Unicode()
    explorer = traitlets.Instance(Explorer, allow_none=True, read_only=True)

    def __init__(
        self,
        table: Any,
        target: Any = None,
        *,
        adjust: str = "bh",
        n_resamples: int | None = None,
        strata: Any = None,
        groups: Any = None,
        serial: bool = False,
        lags: int = 0,
        period: Period = None,
        given: Any = None,
        rng: Seed = None,
        workers: Any = None,
        progress: bool = True,
    ) -> None:
        options = Options.among(locals(), nan_policy="omit")
        self._plan = plan_screen(table, target, adjust, options)
        self._pairs, self._report = run_screen(self._plan)
        self.results = frame_like(table, self._report)
        names = {j: column.name for j, (_, column) in self._plan.columns.items()}
        self._browser = Finder(names, self._pairs, self._report)
        super().__init__()
        self._show()

    def open_pair(self, row: int) -> Explorer:
        """Open the pair in this row of ``results``, counting from 0."""
        row = check_count("row", row, least=0, most=len(self._pairs) - 1)
        explorer = None
        try:
            return (explorer := self._explorer_of(row))
        finally:  # a pair that cannot open must not leave the last one's verdict under its name
            self._browser.open(row)
            self.search = self._browser.query
            self.set_trait("explorer", explorer)
            title = text("title", self._browser.title(row), "heading")
            parts = explorer._parts if explorer else {"frame": None, "panel": []}
            self._show(header=[title], alert="", **parts)

    def _explorer_of(self, row: int) -> Explorer:
        plan, pvalue = self._plan, float(self._report["pvalue_adjusted"][row])
        if np.isnan(pvalue):
            raise ValueError(f"This pair was not tested: {self._report['note'][row]}.")
        x, y = (table.select([c]) for table, c in (plan.columns[j] for j in self._pairs[row]))
        options = {name: getattr(plan.options, name) for name in PASSED}
        explorer = Inset(self, x, y, screened_pvalue=pvalue, **options)
        explorer.test()
        return explorer

    @traitlets.observe("search")
    def _on_search(self, _: object) -> None:
        if self.search != self._browser.query:
            self._browser.search(self.search)
            self._show()

    def _act(self, gesture: Gesture) -> None:
        name, value = gesture.get("name", ""), gesture.get("value", 0)
        if name == "pair":
            self.open_pair(value)
        elif name == "search":
            self.search = value
        elif self._browser.move(name, value):
            self._show()
        elif self.explorer is not None:
            self.explorer._act(gesture)

    def _show(self, **parts: Any) -> None:
        self._publish(matrix=self._browser.matrix(), finder=self._browser.controls(), **parts)

    def _still(self) -> Still:
        matrix = [pictures.of_matrix(self._matrix)] if self._matrix["cells"] else []
        pair = self.explorer._still() if self.explorer else []
        return [*matrix, *words_of([*self._finder, *self._header]), *pair]
