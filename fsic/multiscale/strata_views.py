"""Views of each large stratum, since dependence of opposite signs would cancel."""

from dataclasses import replace

import numpy as np

from fsic.multiscale.banks import Bank, View
from fsic.multiscale.codes import Codes
from fsic.multiscale.side import Side
from fsic.multiscale.sources import Source
from fsic.runtime.arrays import Array, Indices, like, namespace

MOST_STRATA, LEAST_STRATUM = 16, 8


def within_strata(side: Side, codes: Codes, strata: Indices) -> tuple[Side, Codes]:
    sizes = np.bincount(strata)
    large = np.argsort(-sizes, kind="stable")[: min(MOST_STRATA, np.sum(sizes >= LEAST_STRATUM))]
    if len(large) < 2:
        return side, codes
    place = np.full(len(sizes), len(large), dtype=np.uint8)
    place[large] = np.arange(len(large))
    lines = side.scores or side.banks[0].source
    count = min(lines.width, 8 if side.scores or codes.margins[0].has_levels else 2)
    masks = np.eye(len(large) + 1, len(large), dtype=np.float32)

    def compute(codes: Array, scores: Array) -> Array:
        xp = namespace(codes)
        mask = xp.take(like(masks, codes), xp.astype(codes[:, -1], xp.int64), axis=0)
        values = lines.compute(codes, None) if scores is None else scores
        return xp.reshape(mask[:, None, :] * values[:, :count, None], (codes.shape[0], -1))

    source = Source(compute, lines.reach[:count].repeat(len(large), axis=0))
    views = [View.run("across-strata", j * len(large), (j + 1) * len(large)) for j in range(count)]
    bank = Bank(source, source.width, views, ["in-stratum"] * source.width, orthogonal=True)
    with_views = replace(side, banks=[*side.banks, bank], counts=None)
    return with_views, replace(codes, extra=place[strata])
