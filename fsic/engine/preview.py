"""On a long table of several columns, a few kernels often leave no doubt, in a tenth of the time.

They keep the weights that they have among all kernels, so the tail bound holds however they were
chosen. If it is not tiny, the whole test runs as if they had not been tried.
"""

from dataclasses import replace

import numpy as np

from fsic.engine.design import Design
from fsic.engine.driver import MultiscaleTest, Observed
from fsic.engine.sides import encoded, sides_of
from fsic.engine.study import Study
from fsic.features.blocks import Block, Side
from fsic.features.margins import Codes
from fsic.resample.pvalue import BOUND_ONLY, CERTAIN, STAGES, PValue, Stopping
from fsic.runtime.arrays import subsample, take_rows

#: From so many rows, all kernels are first tried on so many.
MIN_ROWS, PILOT_ROWS = 2**18, 2**14
#: With more columns, the linear kernels alone take most of the time.
MAX_COLUMNS = 64
#: A component stands out in those rows if its term's log is this large, and near the first's.
MIN_LOG, MAX_BEHIND = 3, 2


def previewed(study: Study) -> tuple[MultiscaleTest, PValue, Observed]:
    """The multiscale test, run. Where a few of its kernels suffice, it has only those."""
    sample, design, rng, workers = study.sample, study.design, study.rng, study.workers
    stopping, width = study.options.stopping, max(len(sample.x.columns), len(sample.y.columns))
    is_suited = sample.n >= MIN_ROWS and 1 < width <= MAX_COLUMNS and design.is_exchangeable
    if not is_suited or study.options.n_resamples:
        test = MultiscaleTest.of(sample, design, rng, workers)
        return test, *test.run(rng, workers, stopping)
    codes = encoded(sample, rng, workers)
    sides = sides_of(codes, design, workers)
    test = MultiscaleTest.of_sides(codes, sides, design, rng, workers, _chosen(codes, sides, study))
    pvalue, seen = test.resampled(rng, workers, Stopping(STAGES[:1]))
    if pvalue.value > CERTAIN:
        test = MultiscaleTest.of_sides(codes, sides, design, rng, workers)
        pvalue, seen = test.resampled(rng, workers, stopping)
    return test, *test.searched(pvalue, seen, rng, workers, stopping)


def _chosen(codes: tuple[Codes, Codes], sides: tuple[Side, Side], study: Study) -> frozenset[Block]:
    """The linear kernels' blocks, and those of whatever stands out in some of the rows."""
    rng, workers = study.rng, study.workers
    rows = subsample(codes[0].n, PILOT_ROWS, rng)
    x, y = (replace(side, matrix=take_rows(side.matrix, rows)) for side in codes)
    pilot = MultiscaleTest.of_sides((x, y), sides, Design.exchangeable(len(rows)), rng, workers)
    leading = pilot.resampled(rng, workers, Stopping((BOUND_ONLY,)))[1].leading
    best = leading.components[leading.logs > np.maximum(MIN_LOG, leading.logs[0] - MAX_BEHIND)]
    components, blocks = pilot.statistic.components, {side.blocks[0] for side in sides}
    for side, kernels in ((components.x, components.i), (components.y, components.j)):
        blocks |= {side.locate(kernel)[0] for kernel in kernels[best]}
    return frozenset(blocks)
