"""The search for jumps, which no smooth term can follow: forward selection, as in MARS."""

import numpy as np

from fsic.residualise.covariates.ridge import Ridge
from fsic.residualise.covariates.scales import clipped
from fsic.residualise.covariates.terms import Basis, Covariate, Factor, Term, is_box
from fsic.runtime.arrays import Floats, batches

#: The χ² that a step needs: by itself, for each response, and for each factor that it multiplies.
MIN_CHI2, RESPONSE_CHI2, FACTOR_CHI2 = 8.0, 2.0, 6.0
#: In a covariate with so many rough degrees of freedom, a step needs so much less.
ROUGH_DF, ROUGH_CHI2 = 3.0, 6.0
MAX_CANDIDATES, MAX_STEPS = 20, 8
#: A threshold is proposed in each of so many runs of a covariate's sorted rows.
SEGMENTS = 8
#: Within about so many rows of either end a sum has little room to grow, and so counts for more.
END_ROWS = 20


def step_terms(
    basis: Basis, fit: Ridge, graded: list[Covariate], parents: list[Term]
) -> dict[Term, float]:
    """Products of a parent and a step that improve the fit, with their normal deviates."""
    residuals = clipped(fit.residuals, 3)  # an outlier is no jump
    factors = basis.stack(parents)
    heights, thresholds = _peaks(basis, graded, factors[:, None] * residuals)
    # A close fit flattens the sums, so plain steps in the busiest covariate always compete.
    heights[0, np.argmax([fit.usage[covariate.key] for covariate in graded])] = np.inf
    places = {covariate.key: j for j, covariate in enumerate(graded)}
    for row, parent in enumerate(parents):
        for factor in parent:
            if factor.column in places:
                heights[row, places[factor.column]] = 0
    highest = heights.ravel().argsort()[-min(MAX_CANDIDATES, int(np.count_nonzero(heights))) :]
    (i, j, _), thresholds = np.unravel_index(highest, heights.shape), thresholds.take(highest)
    values = np.array([basis.coordinates[graded[k].key].values for k in j.tolist()])
    above = factors[i] * (values > thresholds[:, None])
    # A product may also lie below the threshold.
    below = np.flatnonzero(i)
    steps = np.concatenate([above, factors[i[below]] - above[below], residuals - fit.residuals])
    sources = np.concatenate([np.arange(len(i)), below])
    hurdles = FACTOR_CHI2 * np.array([len(parent) for parent in parents])[i[sources]]
    hurdles += MIN_CHI2 + RESPONSE_CHI2 * len(residuals) + 2 * np.log(len(graded))
    # Fine cosines hide most of each jump. Where they are needed, the regression is left to judge.
    is_rough = np.array([fit.roughness[covariate.key] > ROUGH_DF for covariate in graded])
    hurdles -= ROUGH_CHI2 * (is_rough[j] & np.array([*map(is_box, parents)])[i])[sources]
    if basis.clusters:
        clustering = basis.clusters.correlations(steps[: len(sources)])
        hurdles *= basis.design_effects(clustering, residuals)

    # Only the part of a step that the fit does not span already can add to it.
    whitened, count = fit.spanned(steps), len(sources)
    squares = np.abs(np.vecdot(steps, steps) - np.vecdot(whitened.T, whitened.T))[:count]
    cross = (steps[:count] @ residuals.T - whitened[:, :count].T @ whitened[:, count:]).astype(
        float
    )
    chosen, swept = {}, np.empty((0, count))
    for _ in range(MAX_STEPS):
        gains = np.vecdot(cross, cross) / (squares + 0.1) - hurdles
        if gains[best := gains.argmax()] < 0:
            break
        k = sources[best]
        step = Factor(graded[j[k]].key, "above" if best == k else "below", float(thresholds[k]))
        chosen[(*parents[i[k]], step)] = float(gains[best] + hurdles[best]) ** 0.5
        # Sweep the chosen step out of the others, as in Cholesky's factorisation.
        overlaps = (steps @ steps[best] - whitened[:, best] @ whitened)[:count] - swept[
            :, best
        ] @ swept
        root = np.sqrt(squares[best] + 0.01)
        swept = np.concatenate([swept, overlaps[None] / root])
        cross, squares = (
            cross - swept[-1, :, None] * (cross[best] / root),
            np.abs(squares - swept[-1] ** 2),
        )
    return chosen


def _peaks(basis: Basis, graded: list[Covariate], scores: Floats) -> tuple[Floats, Floats]:
    """The cumulative sum of scores along a covariate peaks where their mean jumps.

    From parents × responses × rows, to heights and thresholds: parents × covariates × segments.
    """
    scores /= np.sqrt(np.vecdot(scores, scores) + 1e-18)[..., None]
    length, found = (basis.n - 1) // SEGMENTS, []
    kept = slice(start := (basis.n - 1) % SEGMENTS // 2, start + SEGMENTS * length)
    counts = np.arange(1, basis.n, dtype=np.float32)
    weights = 1 + END_ROWS / np.minimum(counts, counts[::-1])
    for some in batches(len(graded), scores.size, 2**20):
        sorts = [basis.sorted(covariate.key) for covariate in graded[some]]
        orders, ordered = map(np.array, zip(*sorts, strict=True))
        sums = scores.take(orders, axis=2).cumsum(axis=3)[..., kept]
        squares = np.einsum("prcn,prcn->pcn", sums, sums)
        squares *= ((ordered[:, 1:] > ordered[:, :-1]) * weights)[:, kept]
        squares = squares.reshape(len(scores), len(orders), SEGMENTS, length)
        peaks = squares.argmax(axis=3) + (kept.start + length * np.arange(SEGMENTS))
        peaks += basis.n * np.arange(len(orders))[:, None]
        found.append([squares.max(axis=3), (ordered.take(peaks) + ordered.take(peaks + 1)) / 2])
    heights, thresholds = np.concatenate(found, axis=2)
    return heights, thresholds
