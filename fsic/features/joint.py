"""The kernels of a side of several columns."""

import numpy as np

from fsic.features import gaussian, marginal, polynomial
from fsic.features.bases import Bases, Lookup
from fsic.features.blocks import Batch, Block, FeatureMap, Kernel, Kind, Side, joined, merged
from fsic.features.margins import Codes
from fsic.runtime.arrays import Floats, on_host

#: The scores of x times the scores of y stay near this; a side keeps from 256 to 2,048.
SCORE_PRODUCTS, MIN_SCORES, MAX_SCORES = 2**16, 256, 2048
#: So many landmarks, for sides with at most so many scores.
LANDMARKS = {16: MAX_SCORES, 48: 12, 128: 6}
MAX_QUADRATIC, MAX_RADIAL_COLUMNS, MAX_UNSKETCHED = 210, 4, 4096
MIN_MODE_ROWS = 100
COVARIANCE = ("covariance", "plain")


def several_columns(codes: Codes, other_columns: int) -> Side:
    max_scores = min(max(SCORE_PRODUCTS // other_columns, MIN_SCORES), MAX_SCORES)
    bases = Bases([margin.counts for margin in codes.margins])
    has_levels = np.array([margin.has_levels for margin in codes.margins])
    numbers, categories = np.flatnonzero(~has_levels), np.flatnonzero(has_levels).tolist()
    graded = numbers[bases.sizes[numbers] > 2]
    n_scores = int(len(numbers) + bases.sizes[categories].sum())
    linear = [bases.powers(numbers, slice(1))] if len(numbers) else []
    if n_scores <= max_scores:
        scores = bases.feature_map([*linear, *map(bases.indicators, categories)])
        blocks, scales = _linear_blocks(scores, [bases.shares(j) for j in categories])
    else:
        for j in categories:
            scaled = bases.indicators(j).tables[0] * _level_scales(bases.shares(j))
            linear.append(Lookup.of(j, scaled))
        scores, scales = bases.feature_map(linear, max_scores), np.ones(max_scores)
        # Sums of columns suit only what is spread over them. Single links are left to a search.
        blocks, graded = [Block.of(scores, [Kernel(COVARIANCE)])], graded[:0]
        if n_scores <= MAX_UNSKETCHED:
            blocks.append(polynomial.wide_principal_block(bases.feature_map(linear), codes))
    rows = on_host(codes(codes.fit_rows))
    sample = Batch(rows, scores.compute(Batch(rows)))
    space = gaussian.Space(sample, scales, np.full(len(has_levels), 1 / len(has_levels)))

    variances, axes = polynomial.principal_axes(space.points - space.points.mean(axis=0))
    blocks += polynomial.principal_blocks(scores, scales, variances, axes)
    squares = [bases.feature_map([bases.powers(graded, slice(1, 2))])] if len(graded) else []
    blocks += (Block.singles(features, marginal.SQUARE).essential() for features in squares)
    products = [polynomial.product_block(scores, order) for order in polynomial.MAX_PRODUCTS]
    blocks += filter(None, products)
    blocks += marginal.cosine_blocks(bases, numbers, codes.n)
    if 0 < len(graded) <= MAX_RADIAL_COLUMNS:
        radial = bases.feature_map([bases.radial(j) for j in graded])
        blocks.append(Block.singles(radial, marginal.RADIAL))
    blocks = list(merged(blocks, scores))

    if products[0]:
        both = joined([*squares, products[0].features])
        if both.width <= min(MAX_QUADRATIC, len(rows) // 3):
            kind, loadings = ("quadratic", "whitened"), both.loadings.mean(axis=0)
            blocks.append(gaussian.whitened_block(kind, both.compute, sample, loadings))
    has_modes = scores.width > 2 and codes.n >= MIN_MODE_ROWS
    modes = gaussian.mode_blocks(space) if has_modes else ()
    blocks += merged([*gaussian.smooth_blocks(space), *modes], scores)
    for count, max_width in LANDMARKS.items():
        if count <= codes.n // 2 and scores.width <= max_width:
            blocks += gaussian.landmark_blocks(("landmark", count), space, count)
    if len(variances) > 4 and codes.n >= 48:
        leading = axes[:, :3]
        loadings = (leading**2).mean(axis=1) @ scores.loadings
        subspace = gaussian.Space(sample, scales[:, None] * leading, loadings)
        blocks += gaussian.landmark_blocks(("landmark", "principal"), subspace, 12)
    return Side(tuple(blocks), scores, is_sketched=n_scores > max_scores)


def _linear_blocks(scores: FeatureMap, categories: list[Floats]) -> tuple[list[Block], Floats]:
    """The blocks of the scores, and the scale for each that makes every column count alike."""
    n_levels = sum(map(len, categories))
    scales, kernels, stop = np.ones(scores.width), [], scores.width - n_levels
    kinds: list[Kind] = [*[marginal.LINEAR] * stop, *[marginal.LEVEL] * n_levels]
    for shares in categories:
        start, stop = stop, stop + len(shares)
        scales[start:stop] = _level_scales(shares)
        kernels.append(Kernel(marginal.CHI_SQUARED, start, stop, 1 - shares))
    kernels.append(Kernel(COVARIANCE, weights=scales**2))
    return [Block(scores, scores.width, kinds), Block.of(scores, kernels)], scales


def _level_scales(shares: Floats) -> Floats:
    """Factors on a category's indicators that make it weigh as much as one column of numbers."""
    variances = shares * (1 - shares)
    return np.sqrt(variances / variances.sum())
