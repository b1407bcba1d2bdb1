"""Every two options together either work, at their level, or are refused with the reason."""

from itertools import combinations

import dask.array as da
import numpy as np
import pytest
from scipy import sparse, stats

import fsic

OPTIONS = (
    "given",
    "strata",
    "groups",
    "serial",
    "counts",
    "omit",
    "keep",
    "locations",
    "stream",
    "sparse",
)
REFUSED = {
    ("given", "locations"): 'given needs locations="multiscale"',
    ("serial", "counts"): "Counts have no time order",
    ("keep", "sparse"): "needs dense columns",
}
#: Two values of one option, and two ways to hold one table.
PAIRS = [p for p in combinations(OPTIONS, 2) if p not in (("omit", "keep"), ("stream", "sparse"))]
N, NULLS = 400, 5


def run(pair, link, seed):
    """Each option brings the confounding that it is there to remove."""
    rng = np.random.default_rng([PAIRS.index(pair), seed])
    x, noise = rng.normal(size=(N, 2)), rng.normal(size=N)
    y, options = noise, {}
    labels = {"given": rng.normal(size=N), "strata": rng.integers(4, size=N)}
    for name in labels.keys() & pair:
        options[name] = labels[name]
    shared = sum(options.values()) + np.linspace(0, 3, N) * ("serial" in pair)
    x, y = x + shared[:, None], y + shared
    if "groups" in pair:
        options["groups"] = subjects = np.arange(N) // 10
        x, y = x + rng.normal(size=(N, 2))[subjects], y + rng.normal(size=N)[subjects]
    y = y + link * (x[:, 0] - shared)
    if "counts" in pair:  # cases are independent, so only a count of 1 keeps the null true
        options["counts"] = rng.integers(2, size=N) | (np.arange(N) % 2)
    for policy in {"omit", "keep"}.intersection(pair):
        x[rng.random(N) < 0.1, 1], options["nan_policy"] = np.nan, policy
    if "stream" in pair:
        x, y = (da.from_array(values, N // 2) for values in (x, y))
        options = {
            k: v if k == "nan_policy" else da.from_array(v, N // 2) for k, v in options.items()
        }
    options |= {"serial": "serial" in pair} | (
        {"locations": "optimized"} if "locations" in pair else {}
    )
    x = sparse.csr_array(x) if "sparse" in pair else x
    return fsic.nfsic_test(x, y, rng=seed, workers=1, n_resamples=127, **options)


@pytest.fixture(autouse=True)
def short_streams(monkeypatch):
    monkeypatch.setattr("fsic.engine.study.SAMPLE_ROWS", N // 2)


@pytest.mark.parametrize("pair", PAIRS, ids="-".join)
def test_a_link_is_found_and_described(pair):
    if pair in REFUSED:
        with pytest.raises(ValueError, match=REFUSED[pair]):
            run(pair, 1, 0)
        return
    result = run(pair, 1, 0)
    assert result.pvalue < 0.02
    assert result.x_columns[0] == "x[0]" and result.direction.startswith(
        "y tends to rise with x[0]"
    )
    assert result.regions[0].observed > result.regions[0].expected
    assert 0.35 < result.effect_size < 0.95


def test_the_level_holds():
    pvalues = [
        run(pair, 0, seed).pvalue for pair in PAIRS if pair not in REFUSED for seed in range(NULLS)
    ]
    assert np.sum(np.less_equal(pvalues, 0.05)) <= stats.binom.isf(0.002, len(pvalues), 0.05)
    assert min(pvalues) > 0.01 / len(pvalues)
