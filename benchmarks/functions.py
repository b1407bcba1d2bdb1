"""The other public functions and options, beside the fastest peer that does the same job."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from hyppo.conditional import PartialDcorr
from hyppo.independence import Dcorr, Hsic
from hyppo.time_series import DcorrX

import fsic
from benchmarks import peers
from benchmarks.inputs import normal
from benchmarks.peers import hyppo
from benchmarks.statistic import plain_fsic, plain_optimized, plain_witness
from benchmarks.timing import ms, seconds, table, versus

RNG = np.random.default_rng(0)


class Case(NamedTuple):
    name: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    peer: str


def shuffling(test: Callable[..., Any], x: Any, y: Any, **options: Any) -> Callable[[], Any]:
    """A call that shuffles y anew each time, so that no one sample's luck sets the mean."""
    return lambda: test(x, RNG.permutation(y), **options)


def designs() -> Iterator[Case]:
    hyppo(PartialDcorr, *normal(30), np.eye(30, 4), reps=1)  # these calls compile them
    hyppo(Dcorr, *normal(32), auto=False, reps=1, perm_blocks=np.arange(32) // 4)
    for n in (100, 1000):
        x, y = normal(n)
        ours = partial(fsic.nfsic_test, x, y, n_resamples=99)
        strata, groups = np.arange(n) % 4, np.arange(n) // 4
        theirs = partial(hyppo, PartialDcorr, x, y, np.eye(4)[strata], reps=99)
        yield Case(f"`strata`, {n:,} rows", partial(ours, strata=strata), theirs, "PartialDcorr")
        theirs = partial(hyppo, Dcorr, x, y, auto=False, reps=99, perm_blocks=groups)
        yield Case(f"`groups`, {n:,} rows", partial(ours, groups=groups), theirs, "Dcorr in blocks")
        theirs = partial(hyppo, partial(DcorrX, max_lag=2), x, y, reps=99)
        yield Case(f"`serial`, {n:,} rows", partial(ours, serial=True, lags=2), theirs, "DcorrX")


def baselines() -> Iterator[Case]:
    for n in (100, 4000):
        x, y = normal(n, 3, 3)
        ours, theirs = partial(fsic.hsic_test, x, y), partial(hyppo, Hsic, x, y)
        yield Case(f"`hsic_test`, {n:,} rows, gamma", partial(ours, null="gamma"), theirs, "Hsic")
        ours, theirs = partial(ours, n_resamples=15), partial(theirs, auto=False, reps=15)
        yield Case(f"`hsic_test`, {n:,} rows, 15 permutations", ours, theirs, "Hsic")
        peer = peers.fastest(x, y)[1]
        for test in (fsic.nystrom_hsic_test, fsic.rff_hsic_test, fsic.rdc_test):
            theirs = partial(peers.APPROXIMATE[peer], x, y)
            yield Case(f"`{test.__name__}`, {n:,} rows", shuffling(test, x, y), theirs, peer)


def locations() -> Iterator[Case]:
    for n in (100, 100_000):
        x, y = normal(n)
        at = fsic.Locations(x[:10], y[:10], 1, 1)
        ours, theirs = partial(fsic.fsic_statistic, x, y, at), partial(plain_fsic, x, y, at.v, at.w)
        yield Case(f"`fsic_statistic`, {n:,} rows", ours, theirs, "plain NumPy")
        ours, theirs = partial(fsic.witness, x, y, at), partial(plain_witness, x, y)
        yield Case(f"`witness`, {n:,} rows", ours, theirs, "plain NumPy")
        ours, theirs = partial(fsic.optimize_locations, x, y), partial(plain_optimized, x, y)
        yield Case(f"`optimize_locations`, {n:,} rows", ours, theirs, "plain autograd")


def cold_start() -> Iterator[Case]:
    def run(imports: str, test: str) -> Callable[[], Any]:
        code = (
            f"{imports}; import numpy; {test}(*numpy.random.default_rng(0).normal(size=(2, 1000)))"
        )
        return partial(subprocess.run, [sys.executable, "-W", "ignore", "-c", code], check=True)

    ours, theirs = (
        run("import fsic", "fsic.nfsic_test"),
        run("import hyppo", "hyppo.independence.Dcorr().test"),
    )
    yield Case("import and a first test, 1,000 rows", ours, theirs, "Dcorr")


def without_a_peer(folder: Path) -> dict[str, Callable[[], Any]]:
    (x, y), survey = fsic.datasets.sinusoid(1000, omega=2, rng=0), fsic.datasets.anes96()
    result, screened = fsic.nfsic_test(x, y), fsic.screen(survey)
    halves = (half for _, half in survey.drop(columns="vote").groupby(survey.vote))
    curve = fsic.power(fsic.datasets.sinusoid, [50, 100], trials=5)
    return {
        "a test with its `locations`, 1,000 rows": lambda: fsic.nfsic_test(x, y).locations,
        "`Result.plot`": lambda: result.plot().figure.canvas.draw(),
        "`Power.plot`": lambda: curve.plot().figure.canvas.draw(),
        "`plot_screen`": lambda: fsic.plot_screen(screened).figure.canvas.draw(),
        "`ScreenExplorer`, 944 rows of 10 columns": partial(fsic.widgets.ScreenExplorer, survey),
        "`TwoSampleExplorer`, the same rows": partial(fsic.widgets.TwoSampleExplorer, *halves),
        "`report`, the same table": partial(fsic.report, survey, path=folder / "report.html"),
        "`Playground`": fsic.widgets.Playground,
    }


def main() -> None:
    rows = (
        (case.name, *versus(seconds(case.ours, 1.5), seconds(case.theirs)), case.peer)
        for cases in (designs, baselines, locations, cold_start)
        for case in cases()
    )
    table("Other functions", "call | fsic | peer | ratio | the peer", rows)
    with TemporaryDirectory() as folder:
        others = without_a_peer(Path(folder)).items()
        table("Without a peer", "call | fsic", ((name, ms(seconds(call))) for name, call in others))
