"""Linear-time tests on a few random features of each side."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from fsic.engine.options import Options, Period
from fsic.engine.result import Result
from fsic.engine.study import Outcome, Study, study_of
from fsic.locations.moments import whitener
from fsic.methods.embedding import Embedding
from fsic.read.table import Table
from fsic.resample.products import CrossProducts
from fsic.resample.pvalue import PValue, chi2_pvalue, staged
from fsic.resample.scheme import Draw
from fsic.runtime.arrays import Features, Floats, Rows, Seed, batches, on_host, ranks
from fsic.runtime.checks import check_choice, check_count

MAX_FEATURES = 1000

Builder: TypeAlias = Callable[[Embedding, int, np.random.Generator], Features]


def nystrom_hsic_test(
    x: Any,
    y: Any,
    *,
    n_features: int = 10,
    null: str = "permutation",
    n_resamples: int | None = None,
    strata: Any = None,
    groups: Any = None,
    serial: bool = False,
    lags: int = 0,
    period: Period = None,
    counts: Any = None,
    nan_policy: str = "raise",
    rng: Seed = None,
    workers: int | None = None,
    progress: bool = True,
) -> Result:
    """HSIC with each kernel approximated at a few of its side's rows.

    Parameters
    ----------
    x, y, n_resamples, strata, groups, serial, lags, period, counts, nan_policy, rng
        As for `nfsic_test`.
    workers, progress
        Likewise.
    n_features
        The number of those rows.
    null
        ``"permutation"``, or ``"spectral"``: draws from the large-sample null.

    Returns
    -------
    Result
        Its statistic is n HSIC. It has no locations.

    References
    ----------
    Zhang, Filippi, Gretton and Sejdinovic (2016). Large-scale kernel methods for independence
    testing. arXiv:1606.07892.

    Examples
    --------
    >>> import fsic
    >>> fsic.nystrom_hsic_test(*fsic.datasets.sinusoid(500, rng=0), rng=0).pvalue < 0.01
    True
    """
    options = Options.among(locals())
    return _approximate_hsic("Nyström", nystrom_features, x, y, n_features, null, options)


def rff_hsic_test(
    x: Any,
    y: Any,
    *,
    n_features: int = 10,
    null: str = "permutation",
    n_resamples: int | None = None,
    strata: Any = None,
    groups: Any = None,
    serial: bool = False,
    lags: int = 0,
    period: Period = None,
    counts: Any = None,
    nan_policy: str = "raise",
    rng: Seed = None,
    workers: int | None = None,
    progress: bool = True,
) -> Result:
    """HSIC with each kernel approximated by random Fourier features.

    Parameters
    ----------
    x, y, n_resamples, strata, groups, serial, lags, period, counts, nan_policy, rng
        As for `nfsic_test`.
    workers, progress
        Likewise.
    n_features
        Their number, for each side.
    null
        ``"permutation"``, or ``"spectral"``: draws from the large-sample null.

    Returns
    -------
    Result
        Its statistic is n HSIC. It has no locations.

    References
    ----------
    Zhang, Filippi, Gretton and Sejdinovic (2016). Large-scale kernel methods for independence
    testing. arXiv:1606.07892.

    Examples
    --------
    >>> import fsic
    >>> fsic.rff_hsic_test(*fsic.datasets.sinusoid(500, rng=0), rng=0).pvalue < 0.01
    True
    """
    options = Options.among(locals())
    return _approximate_hsic("Random Fourier feature", _fourier, x, y, n_features, null, options)


def rdc_test(
    x: Any,
    y: Any,
    *,
    n_features: int = 10,
    null: str = "permutation",
    n_resamples: int | None = None,
    strata: Any = None,
    groups: Any = None,
    serial: bool = False,
    lags: int = 0,
    period: Period = None,
    counts: Any = None,
    nan_policy: str = "raise",
    rng: Seed = None,
    workers: int | None = None,
    progress: bool = True,
) -> Result:
    """The randomised dependence coefficient, on random Fourier features of the ranks.

    Parameters
    ----------
    x, y, n_resamples, strata, groups, serial, lags, period, counts, nan_policy, rng
        As for `nfsic_test`.
    workers, progress
        Likewise.
    n_features
        Their number, for each side.
    null
        ``"permutation"``, or ``"bartlett"``: the χ² approximation for all canonical correlations.

    Returns
    -------
    Result
        Its statistic is the features' largest canonical correlation. It has no locations.

    References
    ----------
    Lopez-Paz, Hennig and Schölkopf (2013). The randomized dependence coefficient. NeurIPS.

    Examples
    --------
    >>> import fsic
    >>> fsic.rdc_test(*fsic.datasets.sinusoid(500, rng=0), rng=0).pvalue < 0.01
    True
    """
    options = Options.among(locals())
    check_choice("null", null, ("permutation", "bartlett"))
    count = check_count("n_features", n_features, most=MAX_FEATURES)
    with study_of(x, y, options, null) as study:
        outcome = Outcome() if study.is_empty else _rdc(study, count, null)
    method = "Randomised dependence coefficient test of independence"
    return study.result(method, outcome, null, "RDC")


def _approximate_hsic(
    name: str, build: Builder, x: Any, y: Any, n_features: int, null: str, options: Options
) -> Result:
    check_choice("null", null, ("permutation", "spectral"))
    count = check_count("n_features", n_features, most=MAX_FEATURES)
    with study_of(x, y, options, null) as study:
        outcome = Outcome() if study.is_empty else hsic_of_features(study, build, count, null)
    return study.result(f"{name} HSIC test of independence", outcome, null, "n HSIC")


def hsic_of_features(study: Study, build: Builder, count: int, null: str) -> Outcome:
    n, rng = study.sample.n, study.rng
    f, g = (build(Embedding.of(side, rng), count, rng) for side in (study.sample.x, study.sample.y))

    def statistic(products: list[Floats]) -> Floats:
        return (products[0] ** 2).sum(axis=(1, 2)) / n

    products = _products(_residualised(study, f, 0), _residualised(study, g, 1))
    if null == "permutation":
        pvalue, draw = study.resample(products, statistic)
        return Outcome(statistic(draw.observed)[0], pvalue, draw.lag)
    value = statistic(products.paired(np.arange(n)[None], study.workers))[0]
    return Outcome(value, _spectral_pvalue(study, f, g, value))


def _spectral_pvalue(study: Study, f: Features, g: Features, observed: float) -> PValue:
    """Under independence the statistic tends to Σ λ η z², over both sides' eigenvalues."""
    weights = np.outer(*(np.linalg.eigvalsh(_covariance(study, side)) for side in (f, g))).ravel()
    small = weights < 1e-4 * weights.max()  # these add little but their mean

    def draw(count: int) -> Draw:
        parts = batches(count - 1, len(weights))
        normals = (study.rng.normal(size=(p.stop - p.start, np.sum(~small))) for p in parts)
        draws = (z**2 @ weights[~small] + weights[small].sum() for z in normals)
        return Draw(np.concatenate([[observed], *draws]), [])

    return staged(draw, study.options.stopping)[0]


def _rdc(study: Study, count: int, null: str) -> Outcome:
    n, rng = study.sample.n, study.rng

    def whitened(table: Table, side: int) -> Features:
        raw = _fourier(Embedding.of(_copula(table), rng, share=1), count, rng)
        plain = whitener(_covariance(study, raw), tolerance=1e-9)[:, -max(1, n // 4) :]
        features = _residualised(study, lambda rows: raw(rows) @ plain, side)
        if study.design.holds_nothing:
            return features
        mixing = whitener(_covariance(study, features), tolerance=1e-5).astype(np.float32)
        return (lambda rows: features(rows) @ mixing) if mixing.size else features

    def squared_correlations(products: list[Floats]) -> Floats:
        return np.clip(np.linalg.eigvalsh(products[0] @ products[0].mT / n**2), 0, 1)

    def statistic(products: list[Floats]) -> Floats:
        return squared_correlations(products)[:, -1] ** 0.5

    products = _products(whitened(study.sample.x, 0), whitened(study.sample.y, 1))
    if null == "permutation":
        pvalue, draw = study.resample(products, statistic)
        return Outcome(statistic(draw.observed)[0], pvalue, draw.lag)
    observed = products.paired(np.arange(n)[None], study.workers)
    _, p, q = observed[0].shape
    wilks = np.log(np.maximum(1 - squared_correlations(observed), 1e-12)).sum()
    return Outcome(statistic(observed)[0], chi2_pvalue(-(n - (p + q + 3) / 2) * wilks, p * q))


def nystrom_features(side: Embedding, count: int, rng: np.random.Generator) -> Features:
    basis = side.basis(rng.choice(side.table.n, min(count, side.table.n), replace=False))
    mixing = whitener(basis.at(basis.centres), tolerance=1e-9)
    return lambda rows: basis.at(side.table.host_numbers(rows)).T @ mixing


def _fourier(side: Embedding, count: int, rng: np.random.Generator) -> Features:
    project = side.projections(-(-count // 2), rng)

    def features(rows: Rows) -> Floats:
        angles = project(rows)
        return np.hstack([np.cos(angles), np.sin(angles)])[:, :count] * np.sqrt(2 / count)

    return features


def _copula(table: Table) -> Table:
    vectors = ((column, on_host(table.values(column))) for column in table.columns)
    return Table(table.columns, {c.position: v if c.is_category else ranks(v) for c, v in vectors})


def _covariance(study: Study, features: Features) -> Floats:
    n, shift = study.sample.n, features(np.arange(1))

    def sums(part: slice) -> Floats:
        values = features(part) - shift
        return np.vstack([values.T @ values, np.ones(len(values)) @ values])

    means = sum(study.workers.map(sums, batches(n, 2 * shift.size)), np.zeros(1)) / n
    return means[:-1] - np.outer(means[-1], means[-1])


def _residualised(study: Study, features: Features, side: int) -> Features:
    width = features(np.arange(1)).shape[1]
    return study.design.held.of_side(side).residualised(features, width, study.workers)


def _products(f: Features, g: Features) -> CrossProducts:
    p, q = (features(np.arange(1)).shape[1] for features in (f, g))
    return CrossProducts(f, g, [(slice(0, p), slice(0, q))])
