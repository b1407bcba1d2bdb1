"""The multiscale statistic's parts, against their definitions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fsic.inputs.sample import read_sample
from fsic.multiscale.bases import Bases
from fsic.multiscale.margins import BINS, rank_margin, ranked
from fsic.multiscale.scan import Scan
from fsic.nulls.designs import Design
from fsic.runtime.workers import Workers


@pytest.mark.parametrize("n", [5, 256, 257, 3000])
def test_codes_keep_order_and_ties_however_they_are_found(rng, n):
    normal = rng.normal(size=n)
    columns = np.array([normal, normal.round(2), normal.round(), np.maximum(normal, 0)])
    for values, margin, codes in zip(columns, *ranked(columns), strict=True):
        assert (codes == rank_margin(values).encode(values)).all()
        assert np.bincount(codes).tolist() == margin.counts.tolist()
        assert (np.diff(codes[np.argsort(values)].astype(int)) >= 0).all()
        assert len(margin.counts) >= min(len(set(values)), BINS / 3)
    assert (codes == 0).sum() == (normal <= 0).sum()  # the heavy tie has a bin to itself


def test_a_columns_features_are_orthonormal_beside_columns_of_other_sizes(rng):
    counts = [rng.integers(1, 50, size) for size in (3, 200, 7)]
    bases, columns = Bases(counts), np.arange(3)
    for tables in [bases.powers(columns, slice(2)), *bases.first(bases.waves(9), columns, 9)]:
        for column, table in zip(tables.columns, tables.table_of, strict=True):
            features = tables.values[table, : len(counts[column])].repeat(counts[column], axis=0)
            covariance = np.atleast_2d(np.cov(features.T, bias=True))
            np.testing.assert_allclose(covariance, np.eye(len(covariance)), atol=1e-5)


def test_the_first_power_is_the_normal_score():
    scores = Bases([np.ones(100, dtype=int)]).powers(np.array([0]), slice(1)).values.ravel()
    expected = stats.zscore(stats.norm.ppf((np.arange(100) + 0.5) / 100))
    np.testing.assert_allclose(scores, expected, atol=1e-4)


@pytest.mark.parametrize("columns", [["a"], ["word"], ["a", "b", "word"]])
def test_each_member_is_the_sum_over_its_two_kernel_matrices(rng, columns):
    n = 150
    table = pd.DataFrame({"a": rng.normal(size=n), "b": rng.poisson(2, n)})
    table["word"] = rng.choice(list("pqrs"), n)
    sample = read_sample(table[columns], table.a**2 + rng.normal(size=n))
    scan = Scan.of(sample, Design(n), rng, Workers(1))
    members = scan.evidence.members
    found = members.values(scan.observe(rng, Workers(1)).products)[0]

    def kernel(views, features, view):
        run = views.run_of(view)
        used = features(np.arange(n))[:, run.features].astype(float)
        return used * run.weights_of(view) @ used.T

    for k in rng.choice(len(found), min(len(found), 200), replace=False):
        a = kernel(members.x, scan.products.x, members.i[k])
        b = kernel(members.y, scan.products.y, members.j[k])
        assert found[k] == pytest.approx((a * b).sum(), rel=1e-3, abs=1e-2)
