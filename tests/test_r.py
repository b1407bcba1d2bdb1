"""Both R routes, with real R. The rpy2 route runs in a process of its own."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import tomllib
import venv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fsic

pytestmark = pytest.mark.r
ROOT = Path(__file__).parent.parent
TYPES = ROOT / "tests/data/column_types.R"
ENVIRONMENT = os.environ | {"LANG": "C.UTF-8", "LC_ALL": "C.UTF-8"}


def run(*command, **options):
    options = {"env": ENVIRONMENT, "capture_output": True, "text": True} | options
    done = subprocess.run(command, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """R code that loads the package, installed by the README's command."""
    folder = tmp_path_factory.mktemp("library")
    options = f'lib = "{folder}", dependencies = FALSE, upgrade = "never"'
    run("Rscript", "-e", f'remotes::install_local("r_bridge", {options})', cwd=ROOT)
    return f'library(fsic, lib.loc = "{folder}")'


@pytest.fixture(scope="module")
def expected():
    rows = np.arange(1, 91)
    k, words = rows * 37 % 91, np.array(["b", "é", "a", "日本"])[rows * 37 % 91 % 4]
    gappy = [k / 7, k, k > 40, *[words] * 3, pd.Categorical(words, ["日本", "b", "a", "é"], True)]
    gappy += [pd.to_datetime(k, unit="D")] * 2
    gappy += [pd.to_datetime(k, unit="h"), pd.to_timedelta(k, "min")]
    gappy += [pd.array(10**18 + k, "Int64")]
    mixed, pair = {"a": k, "b": words}, np.column_stack([k, k % 7])
    tables = [pd.Series(x).mask(np.isin(rows, [2, 9])) for x in gappy] + [pair, mixed, mixed, pair]
    y = np.sin(rows * 12.9898) + 0.004 * k
    results = [fsic.nfsic_test(x, y, rng=7, n_resamples=255, nan_policy="omit") for x in tables]
    return np.array([(result.pvalue, result.statistic, result.n) for result in results])


def test_reticulate_agrees_with_python_for_every_column_type(library, expected):
    printed = run(
        "Rscript", "-e", f'{library}; source("{TYPES}"); cat(sprintf("%.17g", t(run_all())))'
    )
    np.testing.assert_allclose(np.array(printed.split(), float).reshape(-1, 3), expected, rtol=1e-9)


def test_rpy2_agrees_with_python_in_both_directions(expected):
    code = f"""
import json, numpy as np, fsic
from rpy2.robjects import r
fsic.r_bridge.register()
r.source({str(TYPES)!r})
options = dict(rng=7, n_resamples=255, nan_policy="omit")
direct = [fsic.nfsic_test(x, r.y, **options) for x in r.tables]
assert fsic.widgets.Explorer(r("tables$tibble"), r.y, rng=0).test().x_names == ("a", "b")
assert r("tryCatch(nfsic_test(1:9, 1:9, workers = 0), fsic_error = function(e) 42)")[0] == 42
assert r("fsic_screen(mtcars[1:3], seed = 1)$n")[0] == 32
direct = [(result.pvalue, result.statistic, result.n) for result in direct]
print(json.dumps([np.asarray(r.run_all()).tolist(), direct]))
"""
    for found in json.loads(run(sys.executable, "-c", code).splitlines()[-1]):
        np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_the_r_input_tests_pass_on_the_rpy2_route():
    """R CMD check runs the same files on reticulate."""
    code = f"""
import json, fsic
from rpy2.robjects import r
fsic.r_bridge.register()
folder = {str(ROOT / "r_bridge/tests/testthat")!r}
found = r("testthat::test_dir")(folder, filter="inputs", reporter="check", stop_on_warning=True)
found = r["as.data.frame"](found)
assert not r("isNamespaceLoaded('fsic')")[0]
print(json.dumps([sorted(set(found.rx2("file"))), sum(found.rx2("skipped"))]))
"""
    files, skipped = json.loads(run(sys.executable, "-c", code).splitlines()[-1])
    assert files == sorted(file.name for file in ROOT.glob("r_bridge/tests/*/test-inputs-*.R"))
    assert not skipped


def test_pythons_functions_respect_the_classes_of_r_objects():
    code = """
import fsic, pytest
from rpy2.robjects import r
wt, mpg = r("mtcars$wt"), r("mtcars$mpg")
for advice, x, y in [
    ("coxph", wt, r("survival::Surv(mtcars$mpg, mtcars$am)")),
    ("cmdscale", r("dist(mtcars$wt)"), r("dist(mtcars$mpg)")),
    ("class 'angle'", r("structure(mtcars$wt, class = 'angle')"), mpg),
    ("as.vector", r("HairEyeColor[, , 1]"), r("1:4")),
    ("ts.intersect", r("diff(BJsales)"), r("stats::lag(diff(BJsales.lead), -3)")),
    ("ts.intersect", wt, r("data.frame(mpg = ts(mtcars$mpg))")),
]:
    with pytest.raises(TypeError, match=advice):
        fsic.nfsic_test(x, y)
expected = fsic.nfsic_test(wt, mpg, rng=1).pvalue
for x in ["I(mtcars$wt)", "ts(mtcars$wt)", "zoo::zoo(mtcars$wt)", "haven::labelled(mtcars$wt)"]:
    assert fsic.nfsic_test(r(x), mpg, rng=1).pvalue == expected
carb = r("haven::labelled_spss(mtcars$carb, na_values = 1, na_range = c(6, 8))")
assert fsic.nfsic_test(carb, mpg, nan_policy="omit").n == 23
assert list(fsic.screen(r("HairEyeColor"), rng=1)["n"]) == [592] * 3
assert list(fsic.screen(r("data.frame(mdeaths, stats::lag(fdeaths))"))["n"]) == [71]
"""
    run(sys.executable, "-c", code)


def test_r_vectors_in_a_dict_keep_their_classes():
    code = """
import fsic, numpy as np, pytest
from rpy2.robjects import r
from fsic.read.containers import read
cyl, wt, mpg = r("factor(mtcars$cyl)"), r("mtcars$wt"), r("mtcars$mpg")
table = read({"cyl": cyl, 7: np.array(wt), "day": r(".Date(1:32)")}, "x")
kinds = [(column.label, column.kind, column.levels) for column in table.columns]
assert kinds == [("cyl", "category", ("4", "6", "8")), (7, "number", ()), ("day", "time", ())]
frame = r("data.frame(wt = mtcars$wt, cyl = factor(mtcars$cyl))")
tables = frame, {"wt": wt, "cyl": cyl}, {"wt": list(wt), "cyl": cyl}
assert len({fsic.nfsic_test(x, mpg, rng=1).statistic for x in tables}) == 1
assert fsic.nfsic_test({"a": r("c(NA, 2:32)")}, mpg, nan_policy="omit").n == 31
assert list(fsic.screen({"m": r("mdeaths"), "f": r("stats::lag(fdeaths)")})["n"]) == [71]
for error, advice, values in [
    (TypeError, "Column 'a' of x.*class 'angle'", "structure(mtcars$wt, class = 'angle')"),
    (TypeError, "coxph", "survival::Surv(mtcars$mpg, mtcars$am)"),
    (TypeError, "nested", "cbind(mtcars$wt, mtcars$hp)"),
    (ValueError, "Column 'a' of x has infinite", "c(Inf, 2:32)"),
    (ValueError, "differ in length", "1:5"),
]:
    with pytest.raises(error, match=advice):
        fsic.nfsic_test({"a": r(values), "wt": list(wt)}, mpg)
"""
    run(sys.executable, "-c", code)


LONG_CALL = """
x <- matrix(rnorm(60000), ncol = 3); invisible(nfsic_test(1:9, c(2, 9, 1, 8, 3, 7, 5, 4, 6)))
cat(tryCatch({ cat("started\\n"); flush(stdout()); nfsic_test(x, x[20000:1, ], n.resamples = 2e6) },
  interrupt = function(condition) "interrupted"), "\\n")
"""


@pytest.mark.parametrize("route", ["reticulate", "rpy2"])
def test_ctrl_c_arrives_as_an_r_interrupt(library, route, tmp_path):
    embedded = f"import fsic, rpy2.robjects as ro; fsic.r_bridge.register(); ro.r({LONG_CALL!r})"
    script = tmp_path / "long_call.R"
    script.write_text(library + LONG_CALL)
    with subprocess.Popen(
        ["Rscript", script] if route == "reticulate" else [sys.executable, "-u", "-c", embedded],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline().strip() == "started"
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert "interrupted" in process.communicate(timeout=60)[0]
        finally:
            process.kill()


def test_the_manuals_r_examples_run(library, tmp_path):
    paths = [ROOT / "README.md", *ROOT.glob("docs/*.md"), ROOT / "tests/data/manual-0.1.md"]
    pages = (page.read_text() for page in paths)
    blocks = [block for page in pages for block in re.findall(r"```r\n(.*?)```", page, re.DOTALL)]
    script = "\n".join(block for block in blocks if "install" not in block)
    (tmp_path / "examples.R").write_text(script.replace("library(fsic)", library))
    assert "Multiscale NFSIC" in run("Rscript", "examples.R", cwd=tmp_path)


def test_r_cmd_check(tmp_path):
    """Runs testthat, the examples and the vignette."""
    empty = tmp_path / "repository/src/contrib"
    empty.mkdir(parents=True)
    (empty / "PACKAGES").touch()
    (tmp_path / "profile").write_text(
        f'options(repos = c(CRAN = "{empty.parent.parent.as_uri()}"))'
    )
    options = {"cwd": tmp_path, "env": ENVIRONMENT | {"R_PROFILE_USER": str(tmp_path / "profile")}}
    run("R", "CMD", "build", ROOT / "r_bridge", **options)
    log = run(
        "R", "CMD", "check", "--no-manual", "--run-donttest", *tmp_path.glob("*.tar.gz"), **options
    )
    assert "Status: OK" in log, log
    tests = (tmp_path / "fsic.Rcheck/tests/testthat.Rout").read_text()
    assert re.search(r"FAIL 0 \| WARN 0 \| SKIP 0 \| PASS [1-9]", tests), tests


def test_a_python_without_the_libraries_is_told_what_to_install(library, tmp_path):
    venv.create(tmp_path, symlinks=True)
    python = str(tmp_path / "bin/python")
    code = f"{library}; cat(tryCatch(nfsic_test(1:9, 1:9), fsic_error = conditionMessage))"
    printed = run("Rscript", "-e", code, env=ENVIRONMENT | {"RETICULATE_PYTHON": python})
    assert f"'{python}' -m pip install 'array-api-compat>=" in printed
    assert "'scipy>=" in printed
    assert "matplotlib" not in printed


def test_the_r_package_matches_the_python_manifest():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = set(project["dependencies"] + project["optional-dependencies"]["plot"])
    declared = set(re.findall(r'"([a-z-]+>=[^"]+)"', (ROOT / "r_bridge/R/python.R").read_text()))
    # R's tables never become Python data frames.
    assert declared == {name for name in needed if not name.startswith(("pandas", "narwhals"))}
    assert f"Version: {fsic.__version__}" in (ROOT / "r_bridge/DESCRIPTION").read_text()


def test_both_routes_adjust_for_covariates_as_python_does(library):
    setup = "k <- 1:200; d <- data.frame(z = sin(k), x = sin(k) + sin(k^2), y = sin(k) + sin(k^3))"
    call = 'sprintf("%.17g", nfsic_test(y ~ x | z, d, seed = 7)$statistic)'
    embedded = f"""
import fsic
from rpy2.robjects import r
fsic.r_bridge.register()
print(r('{setup}; {call}')[0])
"""
    k = np.arange(1.0, 201)
    z = np.sin(k)
    expected = fsic.nfsic_test(z + np.sin(k**2), z + np.sin(k**3), given=z, rng=7).statistic
    routes = ("Rscript", "-e", f"{library}; {setup}; cat({call})"), (sys.executable, "-c", embedded)
    for command in routes:
        assert float(run(*command)) == pytest.approx(expected, rel=1e-4)
