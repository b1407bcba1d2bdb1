"""The training rows, with some columns held fixed, and the state that they suggest."""

from dataclasses import replace

import numpy as np

from fsic.engine.result import listed
from fsic.engine.study import Study
from fsic.explain.start import starting_bases
from fsic.explain.tuning import Tuned, best_direction, centred_kernels, typical_variance
from fsic.locations.basis import RadialBasis
from fsic.locations.binding import unbind
from fsic.locations.locations import Locations
from fsic.locations.surfaces import whitened_terms
from fsic.locations.widths import robust_scales
from fsic.methods.optimized import strongest_dependence
from fsic.plots.ruler import Ruler
from fsic.read.sample import Sample
from fsic.read.table import Column, Table
from fsic.runtime.arrays import Floats, ranks
from fsic.widgets.explorer.state import SideState, State

NOISE_ROWS = 1500
#: The opening pair is sought among so many columns of each side, each cut into so many bins.
OPENING_COLUMNS, BINS = 12, 6


class Training:
    def __init__(self, study: Study, held: tuple[str, ...], count: int, kernel: str) -> None:
        if study.is_determined:
            lost = listed(study.design.determined[0] + study.design.determined[1])
            raise ValueError(f"Nothing is left of {lost} to explore, with {listed(held)} fixed.")
        if study.is_empty or (sample := study.sample.varying()) is None:
            raise ValueError(
                "x or y is constant in the training rows, so there is nothing to explore."
            )
        #: What predicts the rows, in a sentence.
        self.null = "one shared distribution" if study.options.compares_samples else "independence"
        #: The columns that the pickers offer.
        self.choices = sample.x.columns, sample.y.columns
        with study.workers as workers:
            dependence, self.lag = strongest_dependence(sample, study.design, study.rng, workers)
        x_rows, y_rows = study.design.held.pairs(self.lag)
        tables, self._adjusted = [], set[tuple[int, Column]]()
        for k, (table, rows) in enumerate([(study.whole.x, x_rows), (study.whole.y, y_rows)]):
            raw, tested = table.snapshot(rows), (sample.x, sample.y)[k]
            shown = study.design.held.of_side(k).shown(raw.select(tested.columns), tested, rows)
            tables.append(replace(raw, data=raw.data | shown.data))
            self._adjusted |= {
                (k, c) for c in tested.columns if (shown.values(c) != raw.values(c)).any()
            }
        self.sample, design = Sample(tables[0], tables[1]), study.design.take(x_rows)
        self.held, scheme = design.held, design.scheme.general
        #: A few rows, and how to resample them, to see how far noise reaches.
        self.noise_rows = scheme.split(min(1, NOISE_ROWS / self.sample.n), study.rng)[0]
        self.noise_scheme = scheme.take(self.noise_rows)
        self._rulers: dict[tuple[int, Column], Ruler] = {}

        x, y = starting_bases(dependence.for_search(), count, kernel)
        gamma = 0.05 * typical_variance(*centred_kernels(self.sample, self.held.residuals, x, y))
        self.start = State(*self.opening(x, y), float(f"{gamma:.0e}"), held)

    @property
    def tables(self) -> tuple[Table, Table]:
        return self.sample.x, self.sample.y

    def opening(self, x: RadialBasis, y: RadialBasis) -> tuple[SideState, SideState]:
        """The sides, showing the two of these kernels' columns that are most dependent."""
        a, b = (
            [self._bins(table, column) for column in basis.columns[:OPENING_COLUMNS]]
            for table, basis in zip(self.tables, (x, y), strict=True)
        )

        def evidence(f: Floats, g: Floats) -> float:
            """Nearly Pearson's χ², in standard deviations above its mean."""
            cells = len(f) * len(g)
            return float(self.sample.n * ((f @ g.T) ** 2).sum() - cells) / cells**0.5

        i, j = divmod(int(np.argmax([[evidence(f, g) for g in b] for f in a])), len(b))
        return SideState.of(x, x.columns[i]), SideState.of(y, y.columns[j])

    def is_adjusted(self, side: int, column: Column) -> bool:
        """Whether its values are shown less what the columns held fixed explain."""
        return (side, column) in self._adjusted

    def ruler(self, side: int, column: Column) -> Ruler:
        if (side, column) not in self._rulers:
            name = f"{column.name}, adjusted" if self.is_adjusted(side, column) else column.name
            values = self.tables[side].values(column)
            self._rulers[side, column] = Ruler.of(replace(column, label=name), values)
        return self._rulers[side, column]

    def rulers(self, state: State) -> tuple[Ruler, Ruler]:
        return self.ruler(0, state.x.column), self.ruler(1, state.y.column)

    def scale(self, side: int, column: Column) -> float:
        table = self.tables[side].select([column])
        return float(robust_scales(table.host_numbers(), table.is_category)[0])

    def locations(self, state: State) -> Locations:
        return unbind(state.x.basis, state.y.basis, self.sample)

    def kernels(self, state: State) -> tuple[Floats, Floats]:
        return centred_kernels(self.sample, self.held.residuals, state.x.basis, state.y.basis)

    def score(self, state: State) -> float:
        witness, _ = whitened_terms(*self.kernels(state), state.gamma)
        return self.sample.n * float(witness @ witness)

    def tuned(self, state: State) -> Tuned:
        k, m = self.kernels(state)
        return Tuned(state.x.basis, state.y.basis, best_direction(k, m, (k * m).sum(axis=1)))

    def _bins(self, table: Table, column: Column) -> Floats:
        """Centred indicators of quantile bins, or of the commonest levels, with length 1."""
        values = table.values(column)
        bins = values if column.is_category else (BINS * ranks(values)).astype(int)
        common = np.argsort(-(sizes := np.bincount(bins)))[: min(4 * BINS, np.count_nonzero(sizes))]
        centred = self.held.residuals(1.0 * (bins == common[:, None]))
        return centred / np.sqrt((centred**2).sum(axis=1, keepdims=True) + 1)
