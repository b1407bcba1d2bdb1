"""Arrays on a device give NumPy's results, and their rows stay there.

The library is array-api-strict, whose arrays refuse to become NumPy's unasked, unless
FSIC_TEST_DEVICE names another: torch:cpu, torch:cuda or cupy.
"""

import os
import sys
from functools import partial
from importlib import import_module

import numpy as np
import pytest

import fsic
from fsic.features.margins import rank_margin, ranked
from fsic.runtime import arrays

LIBRARY, _, DEVICE = os.environ.get("FSIC_TEST_DEVICE", "array_api_strict").partition(":")
xp = import_module(LIBRARY)
PLACE = xp.Device("device1") if LIBRARY == "array_api_strict" else DEVICE
on_device = partial(xp.asarray, device=PLACE) if PLACE else xp.asarray
AT = fsic.Locations([[0, 1], [1, 0], [-1, 0]], [[0, 1], [1, 1], [-1, 0]], 1.0, 1.5)


def weak(rng, n, columns=2):
    x, noise = rng.normal(size=(2, n, columns))
    return x, (0.1 * x**2 + noise).round(2)


def resampled(x, y, **options):
    return fsic.nfsic_test(x, y, rng=0, n_resamples=31, **options)


CALLS = {
    "multiscale": resampled,
    "single columns": lambda x, y: resampled(x[:, 0], y[:, 0]),
    "groups": lambda x, y: resampled(x[:, 0], y[:, 0], groups=np.arange(x.shape[0]) // 5),
    "optimized": partial(resampled, locations="optimized"),
    "random": partial(resampled, locations="random"),
    "statistic": partial(fsic.nfsic_statistic, locations=AT),
    "witness": partial(fsic.witness, locations=AT),
}


@pytest.fixture
def copied(monkeypatch):
    """Each copy to the host. Batches are as small as the host's, so that there are several."""
    copies, on_host = [], arrays.on_host

    def counted(array):
        found = on_host(array)
        if found is not array:
            copies.append(found)
        return found

    for name, module in list(sys.modules.items()):
        if name.startswith("fsic.") and vars(module).get("on_host") is on_host:
            monkeypatch.setattr(module, "on_host", counted)
    monkeypatch.setattr(arrays, "DEVICE_SCALE", 1)
    return copies


@pytest.mark.parametrize("call", CALLS)
def test_what_comes_back_does_not_grow_with_the_rows(rng, copied, call):
    def traffic(n):
        copied.clear()
        CALLS[call](*map(on_device, weak(rng, n)))
        return sum(copy.nbytes for copy in copied)

    few, many = traffic(40_000), traffic(120_000)
    assert 0 < many < 1.05 * few  # the number of features varies a little with the data
    assert max(max(copy.shape) for copy in copied) <= 2**13


def test_describing_the_result_takes_a_byte_a_value(rng, copied):
    result = resampled(*map(on_device, weak(rng, 20_000)))
    copied.clear()
    assert result.regions
    assert sum(copy.nbytes for copy in copied) == 20_000 * 4


def test_a_wide_table_stays_on_its_device_too(rng, copied):
    def traffic(n):
        copied.clear()
        resampled(*map(on_device, weak(rng, n, 300)))
        return sum(copy.nbytes for copy in copied if copy.dtype == np.uint8)

    assert traffic(2**13) == traffic(2**12) > 0


@pytest.mark.parametrize(
    "design",
    [{"strata": np.arange(600) % 3}, {"serial": True}, {"given": np.sin(np.arange(600))}],
    ids=lambda design: next(iter(design)),
)
def test_regressions_copy_the_data_once(rng, copied, design):
    x, y = weak(rng, 600)
    assert resampled(on_device(x), on_device(y), **design) == resampled(x, y, **design)
    assert sum(copy.nbytes for copy in copied) < 1.01 * (x.nbytes + y.nbytes)


@pytest.mark.parametrize("call", list(CALLS)[:5])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_tests_agree_with_numpy(rng, call, dtype):
    x, y = (side.astype(dtype) for side in weak(rng, 2500))
    one, other = CALLS[call](on_device(x), on_device(y)), CALLS[call](x, y)
    assert (one.pvalue, one.statistic) == pytest.approx((other.pvalue, other.statistic), rel=1e-3)
    assert one.effect_size == pytest.approx(other.effect_size, abs=1e-3)


def test_the_statistics_agree_with_numpy(rng):
    x, y = weak(rng, 500)
    there = on_device(x), on_device(y)
    assert fsic.nfsic_statistic(*there, AT) == pytest.approx(fsic.nfsic_statistic(x, y, AT))
    assert fsic.witness(*there, AT).nfsic == pytest.approx(fsic.witness(x, y, AT).nfsic)


@pytest.mark.parametrize("distinct", [1, 2, 256, 257, 1000, 10**12])
def test_bins_agree_with_numpy(rng, distinct):
    values = np.maximum(rng.integers(distinct, size=5000), distinct // 3 * (distinct == 1000))
    (expected,), codes = ranked(values[None])
    found = rank_margin(on_device(values))
    assert np.array_equal(found.counts, expected.counts)
    assert np.array_equal(arrays.on_host(found.encode(on_device(values))), codes[0])
