"""A screen's matrix, in which a click opens the pair in the explorer."""

from typing import Any

import ipywidgets as ui
import numpy as np
import traitlets

from fsic.analyses.plan import plan_screen
from fsic.analyses.screen import frame_like, run_screen
from fsic.engine.study import Options, Period
from fsic.plots.screen import screen_matrix
from fsic.runtime.arrays import Seed
from fsic.widgets import pictures
from fsic.widgets.canvas import Canvas
from fsic.widgets.colours import Scale
from fsic.widgets.controls import close_all, paragraph
from fsic.widgets.explorer import Explorer


class ScreenExplorer(ui.VBox):
    """Screen a table, and show the matrix of effect sizes.

    Parameters
    ----------
    table, target, adjust, n_resamples, strata, groups, serial, lags, period, rng, workers, progress
        As for `fsic.screen`.

    Attributes
    ----------
    results
        What `fsic.screen` returns.
    explorer
        The `Explorer` of the open pair, a trait. The pair was picked from all rows, so its
        Test reports the screen's adjusted p-value.

    Examples
    --------
    >>> import fsic
    >>> fsic.widgets.ScreenExplorer(fsic.datasets.anes96(), "vote", rng=0).results.x[0]
    'PID'
    """

    children: tuple[Any, ...]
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
        rng: Seed = None,
        workers: Any = None,
        progress: bool = True,
    ) -> None:
        options = Options.among(locals(), nan_policy="omit")
        self._plan = plan_screen(table, target, adjust, options)
        self._pairs, self._report = run_screen(self._plan)
        self.results = frame_like(table, self._report)
        self._matrix = matrix = screen_matrix(self.results)
        height, width = matrix.pairs.shape
        self._note = ui.HTML(paragraph("Click a cell to open its pair."))
        self._canvas = Canvas(self._on_gesture)
        across, up = _axis(matrix.columns), _axis(matrix.rows[::-1])
        self._canvas.frame = {"x": across, "y": up, "picker": True}
        scale = Scale(0, 1)
        colours = scale.colours(np.nan_to_num(matrix.effects))
        colours[np.isnan(matrix.effects)] = (0.5, 0.5, 0.5, 0.25)
        self._canvas.show_image(colours[::-1].transpose(1, 0, 2), (False, False))
        rows, columns = np.nonzero(matrix.missed)
        self._canvas.show_dots((columns + 0.5) / width, 1 - (rows + 0.5) / height)
        self._canvas.legend = scale.legend(
            "Effect size of the pairs found. A dot: correlation misses it."
        )
        map_box = ui.Box([self._canvas], layout=ui.Layout(max_width="680px", display="block"))
        super().__init__([map_box, self._note])

    def open_pair(self, row: int) -> Explorer:
        """Open the pair in this row of ``results``, counting from 0."""
        plan, pvalue = self._plan, float(self._report["pvalue_adjusted"][row])
        if np.isnan(pvalue):
            raise ValueError(f"This pair was not tested: {self._report['note'][row]}.")
        x, y = (
            table.select([column]) for table, column in (plan.columns[j] for j in self._pairs[row])
        )
        names = ("strata", "groups", "serial", "lags", "period", "rng")
        others = {name: getattr(plan.options, name) for name in names}
        explorer = Explorer(x, y, screened_pvalue=pvalue, nan_policy="omit", **others)
        explorer.test()
        old, self.children = self.explorer, (*self.children[:2], explorer)
        self.set_trait("explorer", explorer)
        if old is not None:
            old.close()
        return explorer

    def close(self) -> None:
        close_all(self)
        super().close()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        static = {"text/plain": "fsic screen", "image/png": pictures.of_screen(self.results)}
        return super()._repr_mimebundle_(**options) | static

    def _on_gesture(self, gesture: dict[str, Any]) -> None:
        height, width = self._matrix.pairs.shape
        i, j = int((1 - gesture["y"]) * height), int(gesture["x"] * width)
        if (row := int(self._matrix.pairs[min(i, height - 1), min(j, width - 1)])) < 0:
            return
        try:
            self.open_pair(row)
            title = f"{self._report['x'][row]} against {self._report['y'][row]}"
            self._note.value = paragraph(title, "verdict")
        except ValueError as error:
            self._note.value = paragraph(str(error))


def _axis(names: list[str]) -> dict[str, Any]:
    ticks = [((j + 0.5) / len(names), name) for j, name in enumerate(names)]
    return {"title": "", "ticks": ticks, "step": 1 / len(names)}
