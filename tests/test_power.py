from functools import partial

import numpy as np
import pytest
from literal import assert_level
from scipy import stats

import fsic


def correlated(n, *, rng):
    x, noise = rng.normal(size=(2, n))
    return x, 0.3 * x + 0.91**0.5 * noise


def test_power_and_sample_size_agree_with_fishers_formula():
    found = fsic.power(correlated, [40, 85], test=stats.pearsonr, trials=1000, rng=0)
    expected = stats.norm.cdf(np.arctanh(0.3) * np.sqrt(found.n - 3) - 1.96)
    assert found.power == pytest.approx(expected, abs=0.05)
    wilson = stats.binomtest(round(1000 * found.power[0]), 1000).proportion_ci(method="wilson")
    assert [end[0] for end in found.interval] == pytest.approx(list(wilson))
    assert fsic.sample_size(correlated, test=stats.pearsonr, trials=1000, rng=0) == pytest.approx(
        85, abs=10
    )


def test_pilot_data_are_subsampled_with_their_types():
    birds = fsic.datasets.penguins()
    pilot = birds[["island", "sex"]], birds.body_mass_g
    found = fsic.power(pilot, [8, 80], trials=10, nan_policy="omit", n_resamples=39, rng=0)
    assert found.power[0] < found.power[1] == 1
    with pytest.raises(ValueError, match="more than the pilot's 333 rows"):
        fsic.power(pilot, 400, nan_policy="omit")


def test_a_target_out_of_reach_is_said_to_be(rng):
    with pytest.raises(ValueError, match="the whole pilot"):
        fsic.sample_size(tuple(rng.normal(size=(2, 60))), trials=10, test=fsic.rdc_test, rng=0)


def test_workers_do_not_change_the_answer():
    run = partial(fsic.power, correlated, 50, trials=12, test=fsic.rff_hsic_test, rng=0)
    assert (run(workers=1).pvalues == run(workers=2).pvalues).all()


@pytest.mark.parametrize("alpha", [0.05, 0.01])
@pytest.mark.parametrize("rounded", [False, True])
def test_the_default_tests_power_is_that_of_a_loop_over_it(alpha, rounded):
    """A few samples tie, and so cannot share the others' null."""

    def problem(n, *, rng):
        x, y = correlated(n, rng=rng)
        return (x.round() if rounded else x.round(5)), y

    def looped(x, y, rng):
        return fsic.nfsic_test(x, y, rng=rng, workers=1)

    run = partial(fsic.power, problem, 80, trials=120, alpha=alpha, rng=0)
    ours, loop = run(), run(test=looped)
    assert 0.2 < loop.power[0] < 0.8
    assert np.mean((ours.pvalues <= alpha) != (loop.pvalues <= alpha)) < 0.06


def test_a_shared_null_keeps_the_level_whatever_the_workers():
    def independent(n, *, rng):
        return rng.normal(size=(2, n))

    run = partial(fsic.power, independent, 150, trials=600, rng=0)
    assert_level((pvalues := run(workers=1).pvalues)[0], (0.01, 0.05, 0.5))
    assert (run(workers=2).pvalues == pvalues).all()
