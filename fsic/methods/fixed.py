"""The paper's test at J locations that were chosen without looking at how these rows pair up."""

from typing import NamedTuple

import numpy as np

from fsic.inputs.sample import Sample
from fsic.inputs.table import Table
from fsic.kernels.probe import Probe
from fsic.kernels.widths import median_widths, spreads
from fsic.methods.study import Study
from fsic.multiscale.lead import COLUMNS, ROWS, Lead
from fsic.nulls.centring import centred
from fsic.nulls.pvalue import SMALLEST, STAGES, PValue, Stages, resampled_pvalue
from fsic.nulls.resampling import ProductDraw
from fsic.nulls.swaps import CrossProducts, Features
from fsic.runtime.arrays import Floats, Rows, like, subsample
from fsic.statistics.moments import moments, whitener

#: Keeps float32 rounding out of the directions in which the locations nearly repeat each other.
RIDGE = 1e-5


class Outcome(NamedTuple):
    statistic: float
    pvalue: PValue
    lead: Lead
    lag: int


def fixed_test(
    study: Study,
    x: Probe,
    y: Probe,
    direction: Floats | None = None,
    null: str = "permutation",
    gamma: float = 0.0,
    stages: Stages = STAGES,
) -> Outcome:
    """Test ``study.given``; with ``direction``, only whether the witness points that way."""
    sample, design, n = study.given, study.design, study.given.n
    found = moments(sample, x, y, study.workers)
    x_scale, y_scale = (
        _inverse_deviations(found.x_covariance),
        _inverse_deviations(found.y_covariance),
    )
    scale = x_scale * y_scale
    # What Σ̂ is under independence. No pairing changes it, so one matrix serves every resample.
    null_covariance = found.x_covariance * found.y_covariance * scale * scale[:, None]
    metric = whitener(null_covariance + np.diag(RIDGE + gamma * scale**2))

    def statistic(products: list[Floats]) -> Floats:
        witness = np.diagonal(products[0], axis1=1, axis2=2) / np.sqrt(n)
        if direction is not None:
            return np.asarray(witness @ (direction / np.where(scale > 0, scale, np.inf)))
        return np.asarray(((witness @ metric) ** 2).sum(axis=1))

    value, correlations, lag = found.nfsic(gamma), found.witness * scale, 0
    if null == "chi2":
        from scipy.special import chdtrc

        rank = found.whitener().shape[1]
        pvalue = PValue(max(float(chdtrc(rank, value)), SMALLEST) if rank else 1.0)
    else:
        every = slice(0, len(scale))
        products = CrossProducts(
            _features(x, sample.x, x_scale, study),
            _features(y, sample.y, y_scale, study),
            [(every, every)],
        )
        draw = ProductDraw(products, statistic, design, study.rng, study.workers)
        pvalue, lag = (
            resampled_pvalue(draw, study.n_resamples, stages=draw.stages(stages)),
            draw.lag,
        )
        if design.blocks is not None or lag:
            correlations = np.diagonal(draw.observed[0][0]).astype(float) / n
            value = n * float(((correlations @ metric) ** 2).sum())

    rows = subsample(n, ROWS, study.rng)
    weights = np.linalg.solve(null_covariance + 0.05 * np.eye(len(scale)), correlations)
    (a, x_table, x_shares), (b, y_table, y_shares) = (
        _on_rows(probe, table.select(probe.axes).snapshot(side_rows), side_scale)
        for probe, table, side_rows, side_scale in (
            (x, sample.x, rows, x_scale),
            (y, sample.y, (rows + lag) % n, y_scale),
        )
    )
    effect = np.sqrt(np.clip((correlations**2).max() - 1 / n, 0, 1))
    lead = Lead(
        value,
        float(effect),
        Sample(x_table, y_table, sample.labels_at(rows)),
        a * weights,
        b,
        x_shares,
        y_shares,
    )
    return Outcome(value, pvalue, lead, lag)


def random_probe(table: Table, count: int, kernel: str, rng: np.random.Generator) -> Probe:
    """Locations drawn from a side's own rows, with median-distance widths."""
    rows = table.host_numbers(subsample(table.n, 400, rng))
    centres = table.host_numbers(rng.choice(table.n, count, replace=count > table.n))
    return Probe(table.axes, centres, median_widths(rows, table.is_category), kernel)


def _inverse_deviations(covariance: Floats) -> Floats:
    variances = np.diag(covariance)
    return np.asarray(np.where(variances > 1e-150, variances, np.inf) ** -0.5)


def _features(probe: Probe, table: Table, scale: Floats, study: Study) -> Features:
    def features(rows: Rows) -> Floats:
        values = probe.on(table, rows).T
        return values * like(scale, values)

    return centred(features, len(scale), study.design, study.workers)


def _on_rows(probe: Probe, table: Table, scale: Floats) -> tuple[Floats, Table, Floats]:
    numbers = table.host_numbers()
    values = probe.at(numbers).T
    shares = (spreads(numbers, table.is_category) / probe.widths) ** 2
    order = np.argsort(-shares, kind="stable")[:COLUMNS]
    kept = table.select(table.axes[j] for j in order)
    return (values - values.mean(axis=0)) * scale, kept, shares[order] / shares.sum()
