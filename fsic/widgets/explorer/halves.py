"""One split into training and held-out rows, which serves whatever columns are held fixed."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from fsic.engine.options import Options
from fsic.engine.study import Study, study_of
from fsic.plots.text import numbered
from fsic.read.sample import MIN_ROWS, Sample
from fsic.read.table import Column, Table
from fsic.runtime.arrays import Indices, subsample
from fsic.runtime.checks import silenced

#: The map and the score use at most this many training rows, so they keep up with a drag.
MAX_ROWS = 20_000
X, Y, GIVEN = range(3)
#: With columns held fixed: the positions of those of x and of y to test, if not all the others.
Used: TypeAlias = list[list[int]] | None


class Halves:
    def __init__(self, x: Any, y: Any, options: Options, train_fraction: float) -> None:
        with study_of(x, y, options) as study:
            self.rows, self.options = study.whole, options
        rows, given = self.rows, self.rows.others.get("given")
        tables = [rows.x, rows.y, *([given] if given else [])]
        owned = [(k, column) for k, table in enumerate(tables) for column in table.columns]
        #: Each column of x, y and given, under a name of its own.
        self.columns = dict(zip(numbered(column.name for _, column in owned), owned, strict=True))
        self._names = {(k, column.position): name for name, (k, column) in self.columns.items()}
        #: All rows, with no column held fixed.
        self.whole = self._study(rows, ()) if given else study

        training, self._held_out = self.whole.design.scheme.split(train_fraction, self.whole.rng)
        self.n_training, self.n_held_out = len(training), len(self._held_out)
        if min(self.n_training, self.n_held_out) < MIN_ROWS:
            raise ValueError(
                f"train_fraction={train_fraction} leaves {self.n_training} rows for tuning and "
                f"{self.n_held_out} for testing, and each needs at least {MIN_ROWS}."
            )
        few = slice(MAX_ROWS) if options.serial else subsample(len(training), MAX_ROWS, study.rng)
        self._training = training[few]

    def name(self, side: int, column: Column) -> str:
        return self._names[side, column.position]

    def names(self, owner: int) -> list[str]:
        return [name for name, (k, _) in self.columns.items() if k == owner]

    def checked(self, held: Any) -> tuple[str, ...]:
        """The names of columns to hold fixed, in one order."""
        held = {held} if isinstance(held, str) else set(map(str, held))
        if unknown := held - self.columns.keys():
            raise ValueError(f"held names {min(unknown)!r}, which is no column of x, y or given.")
        if held >= set(self.names(X)) or held >= set(self.names(Y)):
            raise ValueError("held takes every column of a side. Leave one of them to test.")
        return tuple(name for name in self.columns if name in held)

    def training(self, held: tuple[str, ...]) -> Study:
        return self._half(self._training, held, 0, None)

    def held_out(self, held: tuple[str, ...], purpose: int, used: Used = None) -> Study:
        """The same ``purpose`` gets the same random numbers."""
        return self._half(self._held_out, held, purpose, used)

    def _half(self, rows: Indices, held: tuple[str, ...], purpose: int, used: Used) -> Study:
        study = self._study(self.rows.take(rows), held, used) if held else self.whole.take(rows)
        return replace(study, rng=np.random.default_rng([self.options.seed, purpose]))

    def _study(self, rows: Sample, held: tuple[str, ...], used: Used = None) -> Study:
        """A study of rows that have been read, with these columns moved to ``given``."""
        tables, sides = [rows.x, rows.y, rows.others.get("given", rows.x)], []
        for k, table in enumerate(tables[:GIVEN]):
            free = [c for c in table.columns if self.name(k, c) not in held]
            table = table.select(c for c in free if used is None or c.position in used[k])
            gaps = {c.position: ~rows.present[k] for c in table.columns} if rows.present else {}
            sides.append(replace(table, missing=gaps))
        given = [tables[k].only(column) for k, column in map(self.columns.__getitem__, held)]
        others: dict[str, Any] = {**rows.others, "given": _joined(given) if held else None}
        options = replace(self.options, rng=self.options.seed, nan_policy="omit", **others)
        # The first study has warned of all that there is to warn of.
        with silenced(), study_of(sides[X], sides[Y], options) as study:
            return replace(study, whole=replace(study.whole, n_dropped=rows.n_dropped))


def _joined(singles: list[Table]) -> Table:
    """Tables of one column each, side by side."""
    columns = tuple(replace(table.columns[0], position=j) for j, table in enumerate(singles))
    return Table(columns, {j: t.data[t.columns[0].position] for j, t in enumerate(singles)})
