"""The paper's test at J locations that were chosen without looking at how these rows pair up."""

import numpy as np

from fsic.engine.findings import finding_of
from fsic.engine.study import Outcome, Study
from fsic.explain.dependence import COLUMNS, ROWS, Dependence
from fsic.explain.tuning import Tuned
from fsic.locations.basis import RadialBasis
from fsic.locations.binding import unbind
from fsic.locations.locations import Locations
from fsic.locations.moments import moments, whitener
from fsic.locations.widths import WIDTH_ROWS, median_widths, robust_scales
from fsic.read.sample import Sample
from fsic.read.table import Table
from fsic.resample.products import CrossProducts
from fsic.resample.pvalue import chi2_pvalue
from fsic.runtime.arrays import Features, Floats, Indices, Rows, like, on_host, subsample

#: Keeps float32 rounding out of the directions in which the locations nearly repeat each other.
RIDGE = 1e-5
#: Keeps noise out of the picture of the dependence.
PICTURE_RIDGE = 0.05


def fixed_test(
    study: Study,
    at: Tuned,
    null: str,
    gamma: float,
    locations: Locations | None = None,
    described: Study | None = None,
) -> Outcome:
    """Test ``study.whole``; with a direction, only whether the witness points that way.

    The result holds ``locations``, where the bases come from some. It describes the study's own
    rows, unless they are part of a larger one that is to be ``described``.
    """
    sample, design, n = study.whole, study.design, study.whole.n
    found = moments(sample, at.x, at.y, study.workers)
    x, y = _Side(sample.x, at.x, found.x_covariance), _Side(sample.y, at.y, found.y_covariance)
    scale = x.scale * y.scale
    features = x.features(study, 0), y.features(study, 1)
    # What Σ̂ is under independence. No pairing changes it, so one matrix serves every resample.
    null_covariance = found.x_covariance * found.y_covariance * scale * scale[:, None]
    if study.options.serial:  # prewhitening changes that matrix, and any best direction with it
        rows, at = subsample(n, ROWS, study.rng), at._replace(direction=None)
        f, g = (on_host(side(rows)).astype(float) for side in features)
        null_covariance = (f.T @ f) * (g.T @ g) / len(rows) ** 2
    metric = whitener(null_covariance + np.diag(RIDGE + gamma * scale**2))

    def statistic(products: list[Floats]) -> Floats:
        witness = products[0].diagonal(axis1=1, axis2=2) / np.sqrt(n)
        if at.direction is None:
            return ((witness @ metric) ** 2).sum(axis=1)
        return witness @ (at.direction / np.where(scale > 0, scale, np.inf))

    value, correlations, lag = found.nfsic(gamma), found.witness * scale, 0
    if null == "chi2":
        pvalue = chi2_pvalue(value, found.whitener().shape[1])
    else:
        every = slice(0, len(scale))
        products = CrossProducts(*features, [(every, every)])
        pvalue, (_, observed, lag, *_) = study.resample(products, statistic)
        if not design.is_exchangeable:
            correlations = observed[0][0].diagonal().astype(float) / n
            value = n * float(((correlations @ metric) ** 2).sum())

    pairs = design.held.pairs(lag)
    rows, partners = pairs[:, subsample(pairs.shape[1], ROWS, study.rng)]
    (a, x_table, x_shares), (b, y_table, y_shares) = x.on_rows(rows), y.on_rows(partners)
    a *= np.linalg.solve(null_covariance + PICTURE_RIDGE * np.eye(len(scale)), correlations)
    correlation = float(np.sqrt(np.clip((correlations**2).max() - 1 / n, 0, 1)))
    few = Sample(x_table, y_table)
    dependence = Dependence(
        value, correlation, few, a, b, x_shares, y_shares, design.held.take(rows)
    )
    tested = locations or unbind(at.x, at.y, sample)
    finding = finding_of(described or study, dependence, pvalue.value, lag, tested=tested)
    return Outcome(value, pvalue, lag, finding)


def random_locations(study: Study, count: int, kernel: str) -> Tuned:
    """Locations drawn from each side's own rows, with median-distance widths."""

    def basis(table: Table) -> RadialBasis:
        rows = table.host_numbers(subsample(table.n, WIDTH_ROWS, study.rng))
        centres = table.host_numbers(study.rng.choice(table.n, count, replace=count > table.n))
        return RadialBasis(table.columns, centres, median_widths(rows, table.is_category), kernel)

    return Tuned(basis(study.sample.x), basis(study.sample.y))


class _Side:
    """One side's kernels, scaled to variance 1."""

    def __init__(self, table: Table, basis: RadialBasis, covariance: Floats) -> None:
        self.table, self.basis, variances = table.select(basis.columns), basis, np.diag(covariance)
        self.scale = np.where(variances > 1e-150, variances, np.inf) ** -0.5

    def features(self, study: Study, side: int) -> Features:
        def scaled(rows: Rows) -> Floats:
            values = self.basis.on(self.table, rows).T
            return values * like(self.scale, values)

        return study.design.held.of_side(side).residualised(scaled, len(self.scale), study.workers)

    def on_rows(self, rows: Indices) -> tuple[Floats, Table, Floats]:
        """The kernels; and the columns that weigh most in them, in order, with their shares."""
        table = self.table.snapshot(rows)
        numbers = table.host_numbers()
        values = self.basis.at(numbers).T
        shares = (robust_scales(numbers, table.is_category) / self.basis.widths) ** 2
        order = np.argsort(-shares, kind="stable")[:COLUMNS]
        kept = table.select(table.columns[j] for j in order)
        return (values - values.mean(axis=0)) * self.scale, kept, shares[order] / shares.sum()
