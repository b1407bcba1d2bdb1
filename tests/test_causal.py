"""Causal discovery, with the real causal-learn and pgmpy."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.FCI import fci
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT
from pgmpy.causal_discovery import PC

import fsic
from fsic.residualise.covariates import pair

fsic.causal.register()
EDGES = {("a", "c"), ("b", "c"), ("c", "d")}


@pytest.fixture(scope="module")
def table():
    """a → c ← b and c → d. Correlation sees neither cause of c."""
    a, b, e, u = np.random.default_rng(0).normal(size=(4, 500))
    c = np.abs(a) + np.cos(2 * b) + e / 3
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": np.tanh(c - 1) + u / 3})


def arrows(graph, names="abcd"):
    """Those with a head at their second end, and none at their first."""
    ends = np.argwhere((graph.graph.T == 1) & (graph.graph != 1))
    return {(names[i], names[j]) for i, j in ends}


def search(data, **options):
    return pc(np.asarray(data), 0.01, "fsic", show_progress=False, **options)


def test_pc_finds_what_correlation_misses(table):
    found = search(table)
    assert arrows(found.G) == EDGES
    assert arrows(pc(table.to_numpy(), 0.01, "fisherz", show_progress=False).G) != EDGES
    assert pickle.loads(pickle.dumps(found)).test(0, 1, [3]) == found.test(0, 1, [3])


def test_fci(table):
    assert arrows(fci(table.to_numpy(), "fsic", 0.01, show_progress=False)[0]) == EDGES


@pytest.mark.parametrize("options", [{}, {"variant": "stable", "orient_rule": "effect"}])
def test_pgmpy(table, options):
    data = table.assign(d=pd.cut(table.d, 3, labels=["low", "middle", "high"]).astype(str))
    options = options | {"significance_level": 0.01, "show_progress": False, "n_jobs": 2}
    found = PC(ci_test=fsic.causal.PgmpyTest(data), **options).fit(data)
    assert set(found.causal_graph_.edges) == EDGES
    with pytest.raises(ValueError, match="no column 'e'"):
        found.ci_test_("a", "e")


def test_categories_go_in_as_text(table):
    data = table.assign(d=np.where(table.d > 0, "high", "low"))
    assert arrows(search(data).G) == EDGES


def test_it_is_the_usual_test_whatever_came_before_and_in_any_order(table, monkeypatch):
    fits, model = [], pair.Model
    monkeypatch.setattr(pair, "Model", lambda *arguments: fits.append(1) or model(*arguments))
    test = CIT(table.to_numpy(), "fsic", n_resamples=199)
    test(0, 1, [2]), test(1, 3, [2])
    pvalue = test(3, 0, [2])
    assert len(fits) == 3
    alone = fsic.nfsic_test(table.a, table.d, given=table.c, n_resamples=199, rng=0)
    assert pvalue == alone.pvalue > 0.01
    assert test(0, 1, [3, 2]) == CIT(table.to_numpy(), "fsic", n_resamples=199)(1, 0, [2, 3])


def test_each_test_drops_only_its_own_gaps(table):
    gaps = table.assign(d=table.d.mask(table.index % 2 == 0))
    with pytest.raises(ValueError, match="has 250 missing values"):
        search(gaps)
    test = CIT(gaps.to_numpy(), "fsic", nan_policy="omit")
    assert test(0, 1) == CIT(table.to_numpy(), "fsic")(0, 1)
    assert test(0, 3, [2]) == CIT(gaps.dropna().to_numpy(), "fsic")(0, 3, [2])


@pytest.mark.parametrize("factor", [1, 12])
def test_a_copy_removes_no_edge_and_is_mentioned_once(table, factor):
    data = table[["c", "d"]].assign(copy=factor * table.c)
    with pytest.warns(fsic.DataWarning, match="No edge is removed") as seen:
        assert search(data).G.get_num_edges() == 3
    assert len(seen) == len({str(warning.message) for warning in seen})


def test_too_few_rows_remove_no_edge_and_a_constant_has_none(table):
    with pytest.warns(fsic.DataWarning, match="too few rows"):
        assert CIT(table[:20].to_numpy(), "fsic")(0, 3, [2]) == 0
    with pytest.warns(fsic.DataWarning, match="constant"):
        assert search(table[["c", "d"]].assign(one=1.0)).G.get_num_edges() == 1


def test_neither_library_loads_with_fsic():
    code = "import sys, fsic.causal; assert not {'causallearn', 'pgmpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_cache_file_serves_only_the_same_test_of_the_same_table(rng, tmp_path):
    def pvalue(data, method):
        test = CIT(data, method, cache_path=str(tmp_path / "cache.json"))
        found, test.last_time_cache_saved = test(0, 1), 0
        test.save_to_local_cache()
        return found

    fsic.causal.register()
    curved = np.linspace(-1, 1, 1000)[rng.permutation(1000), None] ** [1, 2]
    shuffled = curved.copy()
    rng.shuffle(shuffled[10:-10, 1])
    assert pvalue(curved, "fisherz") > 0.9
    assert pvalue(curved, "fsic") < 1e-10
    assert pvalue(shuffled, "fsic") > 0.001
