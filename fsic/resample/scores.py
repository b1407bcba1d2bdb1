"""A span's sums by bucket, made ready for their signs to be flipped."""

from typing import NamedTuple, Self

import numpy as np

from fsic.resample.buckets import BUCKETS, BucketSums
from fsic.resample.tiles import Span
from fsic.runtime.arrays import Floats, Mask

#: Flips with less than this share of a sum's working variance are topped up.
MIN_VARIANCE = 0.7


class Excess(NamedTuple):
    """The buckets' variance about their mean, over what is allowed, is ``ratio - slope × total²``.

    The working variance is far too small where subjects have slopes or rare values of their own.
    Such sums would rule the data's statistic and every flip's alike, and hide any link.
    """

    ratio: Floats
    slope: Floats

    def studentised(self, totals: Floats) -> Floats:
        return totals / np.sqrt(np.maximum(self.ratio - self.slope * np.square(totals), 1))


class Scores(NamedTuple):
    """All but ``observed`` are scaled to the variance that exchangeable rows would give them."""

    #: Buckets × p × q, and the standard deviation that their flips lack.
    sums: Floats
    lacking: Floats
    #: The data's total: as a sum over all rows; scaled; and scaled by any larger robust variance.
    observed: Floats
    standardised: Floats
    robust: Floats
    #: Where units have several rows.
    excess: Excess | None = None

    @classmethod
    def of(
        cls, sums: BucketSums, k: int, span: Span, n: int, variances: list[Floats], slack: float = 1
    ) -> Self:
        """``variances`` are the features' own, as the null moments of n rows assume them.

        A sum is scaled down if its buckets show more than ``slack`` times its working variance.
        """
        (a, b), sizes, count = span, sums.sizes[:, None], sums.sizes.sum()
        x, y = sums.x[:, a], sums.y[:, b]
        x_mean, y_mean = x.sum(axis=0) / count, y.sum(axis=0) / count
        x, y = x - sizes * x_mean, y - sizes * y_mean
        products = sums.products[k] - np.float32(
            x_mean[:, None] * sums.y[:, None, b] + x[..., None] * y_mean
        )
        x_squares = np.maximum(sums.x_squares[:, a].sum(axis=0) - count * x_mean**2, 0)
        y_squares = np.maximum(sums.y_squares[:, b].sum(axis=0) - count * y_mean**2, 0)
        assumed = n * np.outer(variances[0][a], variances[1][b])
        independent = np.outer(x_squares, y_squares) / count + 1e-12 * assumed + 1e-30

        # The working variance comes from each side's correlation within units (Moulton, 1986).
        # Unlike the buckets' own variance, no dependence between the sides can inflate it.
        if sums.pairs:
            within = np.outer((x * x).sum(axis=0) - x_squares, (y * y).sum(axis=0) - y_squares)
            working = np.maximum(independent + within / sums.pairs, 0.02 * independent)
        else:  # A value may be rarer than a stream's sample suggests, so it is never scaled up.
            working = np.maximum(independent, assumed)
        total, scale = products.sum(axis=0, keepdims=True), np.sqrt(assumed / working)
        squares = np.einsum("bij,bij->bij", products, products)
        # Residuals are too small by 1 - leverage, as in CR2 (Bell and McCaffrey, 2002).
        seen = np.tensordot(np.float32(sums.inflation), squares, 1)
        # Where two rare values never meet, all products are tiny, and so are their flips. Normal
        # noise makes up for the variance of the meetings that might have been.
        least = working if sums.pairs else independent
        is_lacking = seen < MIN_VARIANCE * least
        if len(sizes) == BUCKETS:  # Noise in thousands of entries would add up and mask any link.
            is_lacking &= _is_among_largest(is_lacking * total[0] ** 2 / least)
        lacking = np.sqrt(np.where(is_lacking, least - seen, 0)) * scale
        shares = sums.sizes / count
        robust = seen + total * (total * (shares @ shares) - 2 * np.tensordot(shares, products, 1))
        products *= np.float32(np.sqrt(sums.inflation)[:, None, None]) * np.float32(scale)
        observed = total * np.sqrt(assumed * n / (independent * count))
        totals = observed, total * scale, total * np.sqrt(assumed / np.maximum(working, robust))
        lacking, observed, standardised, robust = (v.astype("f") for v in (lacking, *totals))
        if not sums.pairs:
            return cls(products, lacking, observed, standardised, robust)
        parts = seen / working, shares @ shares / (assumed + 1e-30)
        excess = Excess(*((part / slack).astype("f") for part in parts))
        return cls(products, lacking, observed, excess.studentised(standardised), robust, excess)

    def flipped(self, signs: Floats, rng: np.random.Generator) -> Floats:
        products, is_lacking = np.tensordot(signs, self.sums, 1), self.lacking > 0
        noise = rng.standard_normal((len(signs), np.count_nonzero(is_lacking)), np.float32)
        products[:, is_lacking] += noise * self.lacking[is_lacking]
        return self.excess.studentised(products) if self.excess else products


def _is_among_largest(values: Floats) -> Mask:
    """Of E values the √(2E) largest, which is the standard deviation of a sum of E squares."""
    place = max(values.size - round((2 * values.size) ** 0.5), 0)
    return values >= np.partition(values, place, axis=None)[place]
