"""Linear-time tests on a few random features of each side."""

from collections.abc import Callable
from typing import Any, TypeAlias, Unpack

import numpy as np

from fsic.baselines.embedding import Embedding
from fsic.inputs.table import Table
from fsic.methods.options import Options, Settings
from fsic.methods.result import Result
from fsic.methods.study import Outcome, Study, prepare
from fsic.nulls.centring import centred
from fsic.nulls.products import CrossProducts, Features
from fsic.nulls.pvalue import PValue, chi2_pvalue, resampled_pvalue
from fsic.nulls.resampling import ProductDraw, Statistic
from fsic.runtime.arrays import Floats, Rows, blocks_of, midranks, on_host
from fsic.runtime.checks import check_choice, check_count
from fsic.statistics.moments import whitener

MOST_FEATURES = 1000

Builder: TypeAlias = Callable[[Embedding, int, np.random.Generator], Features]


def nystrom_hsic_test(
    x: Any, y: Any, *, n_features: int = 10, null: str = "permutation", **options: Unpack[Options]
) -> Result:
    """HSIC with each kernel approximated at ``n_features`` of its side's rows (Zhang et al., 2016).

    ``null`` is ``"permutation"``, or ``"spectral"``: draws from the large-sample null. The other
    options are those of `nfsic_test`.
    """
    return _approximate_hsic("Nyström", _nystrom, x, y, n_features, null, options)


def rff_hsic_test(
    x: Any, y: Any, *, n_features: int = 10, null: str = "permutation", **options: Unpack[Options]
) -> Result:
    """HSIC with each kernel approximated by random Fourier features (Zhang et al., 2016).

    ``null`` is ``"permutation"``, or ``"spectral"``: draws from the large-sample null. The other
    options are those of `nfsic_test`.
    """
    return _approximate_hsic("Random Fourier feature", _fourier, x, y, n_features, null, options)


def rdc_test(
    x: Any, y: Any, *, n_features: int = 10, null: str = "permutation", **options: Unpack[Options]
) -> Result:
    """The randomised dependence coefficient (Lopez-Paz et al., 2013).

    The statistic is the largest canonical correlation between random Fourier features of the two
    sides' ranks. ``null`` is ``"permutation"``, or ``"bartlett"``: the χ² approximation for all the
    canonical correlations together. The other options are those of `nfsic_test`.
    """
    check_choice("null", null, ("permutation", "bartlett"))
    count = check_count("n_features", n_features, most=MOST_FEATURES)
    with prepare(x, y, Settings(options), null) as study:
        outcome = Outcome() if study.is_empty else _rdc(study, count, null)
    method = "Randomised dependence coefficient test of independence"
    return study.result(method, outcome, null, "RDC")


def _approximate_hsic(
    name: str, build: Builder, x: Any, y: Any, n_features: int, null: str, options: Options
) -> Result:
    check_choice("null", null, ("permutation", "spectral"))
    count = check_count("n_features", n_features, most=MOST_FEATURES)
    with prepare(x, y, Settings(options), null) as study:
        outcome = Outcome() if study.is_empty else _hsic(study, build, count, null)
    return study.result(f"{name} HSIC test of independence", outcome, null, "n HSIC")


def _hsic(study: Study, build: Builder, count: int, null: str) -> Outcome:
    n, rng = study.sample.n, study.rng
    f, g = (build(Embedding.of(side, rng), count, rng) for side in (study.sample.x, study.sample.y))
    draw = _draw(study, f, g, lambda products: (products[0] ** 2).sum(axis=(1, 2)) / n)
    if null == "permutation":
        pvalue = resampled_pvalue(draw, study.n_resamples, stages=draw.stages())
    else:
        pvalue = _spectral_pvalue(study, f, g, draw.statistic(draw.observed)[0])
    return Outcome(draw.statistic(draw.observed)[0], pvalue, draw.lag)


def _spectral_pvalue(study: Study, f: Features, g: Features, observed: float) -> PValue:
    """Under independence the statistic tends to Σ λ η z², over both sides' eigenvalues."""
    weights = np.outer(*(np.linalg.eigvalsh(_covariance(study, side)) for side in (f, g))).ravel()
    small = weights < 1e-4 * weights.max()  # these add little but their mean

    def draw(count: int) -> Floats:
        parts = blocks_of(count - 1, len(weights))
        normals = (study.rng.normal(size=(p.stop - p.start, np.sum(~small))) for p in parts)
        draws = (z**2 @ weights[~small] + weights[small].sum() for z in normals)
        return np.concatenate([[observed], *draws])

    return resampled_pvalue(draw, study.n_resamples)


def _rdc(study: Study, count: int, null: str) -> Outcome:
    n, rng = study.sample.n, study.rng

    def whitened(table: Table) -> Features:
        features = _fourier(Embedding.of(_copula(table), rng, share=1), count, rng)
        mixing = whitener(_covariance(study, features), tolerance=1e-9)[:, -max(1, n // 4) :]
        return lambda rows: features(rows) @ mixing

    def squared_correlations(products: list[Floats]) -> Floats:
        return np.clip(np.linalg.eigvalsh(products[0] @ products[0].mT / n**2), 0, 1)

    f, g = whitened(study.sample.x), whitened(study.sample.y)
    draw = _draw(study, f, g, lambda products: squared_correlations(products)[:, -1] ** 0.5)
    if null == "permutation":
        pvalue = resampled_pvalue(draw, study.n_resamples, stages=draw.stages())
    else:
        _, p, q = draw.observed[0].shape
        wilks = np.log(np.maximum(1 - squared_correlations(draw.observed), 1e-12)).sum()
        pvalue = chi2_pvalue(-(n - (p + q + 3) / 2) * wilks, p * q)
    return Outcome(draw.statistic(draw.observed)[0], pvalue, draw.lag)


def _nystrom(side: Embedding, count: int, rng: np.random.Generator) -> Features:
    probe = side.probe(rng.choice(side.table.n, min(count, side.table.n), replace=False))
    mixing = whitener(probe.at(probe.centres), tolerance=1e-9)
    return lambda rows: probe.at(side.table.host_numbers(rows)).T @ mixing


def _fourier(side: Embedding, count: int, rng: np.random.Generator) -> Features:
    project = side.projections(-(-count // 2), rng)

    def features(rows: Rows) -> Floats:
        angles = project(rows)
        return np.hstack([np.cos(angles), np.sin(angles)])[:, :count] * np.sqrt(2 / count)

    return features


def _copula(table: Table) -> Table:
    columns = {axis.position: on_host(table.values(axis)) for axis in table.axes}
    ranks = {a.position: midranks(columns[a.position]) for a in table.axes if not a.is_category}
    return Table(table.axes, columns | ranks)


def _covariance(study: Study, features: Features) -> Floats:
    n, shift = study.sample.n, features(np.arange(1))

    def sums(part: slice) -> Floats:
        values = features(part) - shift
        return np.vstack([values.T @ values, np.ones(len(values)) @ values])

    means = sum(study.workers.map(sums, blocks_of(n, 2 * shift.size)), np.zeros(1)) / n
    return means[:-1] - np.outer(means[-1], means[-1])


def _draw(study: Study, f: Features, g: Features, statistic: Statistic) -> ProductDraw:
    p, q = (features(np.arange(1)).shape[1] for features in (f, g))
    f, g = centred(f, p, study.design, study.workers), centred(g, q, study.design, study.workers)
    products = CrossProducts(f, g, [(slice(0, p), slice(0, q))])
    return ProductDraw(products, statistic, study.design, study.rng, study.workers)
