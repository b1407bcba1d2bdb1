"""The one function that R calls. Errors, warnings and interrupts go back as data."""

import dataclasses
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import fsic
from fsic.analyses.plan import plan_screen
from fsic.analyses.screen import run_screen
from fsic.engine.options import Options
from fsic.plots.report import write_report
from fsic.r_bridge.findings import finding_for_r
from fsic.r_bridge.wording import for_r
from fsic.read.r import decode, listed
from fsic.runtime.checks import check_choice

TESTS = ("nfsic_test", "hsic_test", "nystrom_hsic_test", "rff_hsic_test", "rdc_test")
PROBLEMS = ("sinusoid", "gaussian_sign", "rotation", "independent_gaussians")
TABLES = ("x", "y", "data", "target", "strata", "groups", "given", "counts")
UNSENT = ("finding", "x_names", "y_names", "given_names", "determined", "adjusted", "sizes")


def call(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    reply: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", fsic.DataWarning)
        try:
            given = {k.replace(".", "_"): v for k, v in arguments.items() if v is not None}
            reply["value"] = _in_range(
                ACTIONS[name](**{k: _python(k, v) for k, v in given.items()})
            )
        except KeyboardInterrupt:
            reply["interrupted"] = True
        except Exception as error:  # R signals it; rpy2 would swallow it
            reply["error"] = for_r(str(error) or type(error).__name__)
    return reply | {"warnings": [for_r(str(warning.message)) for warning in caught]}


def _python(key: str, value: Any) -> Any:
    if key in TABLES and isinstance(value, list) and all(isinstance(c, dict) for c in value):
        return decode(value, key)
    if key == "locations" and isinstance(value, dict):
        v, w = decode(value["v"], "v"), decode(value["w"], "w")
        return fsic.Locations(v, w, value["width_x"], value["width_y"], value["kernel"])
    if key == "n":
        return [_python("", size) for size in listed(value)]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _in_range(value: Any) -> Any:
    """R's integers have 32 bits, which a number of cases may exceed."""
    if isinstance(value, dict):
        return {key: _in_range(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(_in_range, value)]
    return float(value) if isinstance(value, int) and abs(value) >= 2**31 else value


def _test(name: str, *data: Any, conf_level: float = 0.95, **arguments: Any) -> dict[str, Any]:
    result = getattr(fsic, name)(*data, **arguments)
    fields = (field.name for field in dataclasses.fields(result) if field.name not in UNSENT)
    reply = {field: getattr(result, field) for field in fields} | {
        "statistic_name": result.statistic_name.replace("²", "-squared"),
        "seed": float(result.seed),
        "periods": np.array(result.periods),
        "remarks": result.remarks(),
    }
    return reply | ({} if result.finding is None else finding_for_r(result, conf_level))


def _compare(
    samples: list[Any], names: list[str], others: Any = None, **options: Any
) -> dict[str, Any]:
    for role, value in (others or {}).items():
        tables = tuple(decode(table, role) for table in value.get("tables", ()))
        options[role] = listed(value.get("labels")) or (tables if len(tables) > 1 else tables[0])
    return _test("two_sample_test", *map(decode, samples, names), names=names, **options)


def _screen(
    data: Any, adjust: str, target: Any = None, report: str | None = None, **options: Any
) -> dict[str, Any]:
    plan = plan_screen(data, target, adjust, Options(**options))
    screened = run_screen(plan)[1] if report is None else write_report(plan, report)
    return {
        name: [for_r(text or "") if name == "note" else text or "" for text in values]
        if isinstance(values, list)
        else values.astype(float)
        for name, values in screened.items()
    }


def _select(x: Any, **arguments: Any) -> dict[str, Any]:
    found = fsic.select(x, **arguments)
    return {
        "names": list(x.labels),
        "support": found.support.astype(float),
        "pvalues": found.pvalues,
        "n": found.n,
        "n_dropped": found.n_dropped,
        "seed": float(found.seed),
    }


def _conditional(data: Any, **options: Any) -> float:
    """Of the first two columns, given the others."""
    from fsic.analyses.conditional import ConditionalTests
    from fsic.residualise.covariates.pair import kept_models  # loads SciPy

    tests = ConditionalTests(data, kept_models(data.n), **options)
    return tests.pvalue(0, 1, range(2, len(data.columns)))


def _matrix(first: Any, second: Any, effects: Any, pvalues: Any, missed: Any) -> dict[str, Any]:
    from fsic.plots.screen import pair_matrix
    from fsic.plots.text import shortened

    found = pair_matrix(listed(first), listed(second), effects, pvalues, missed)
    return {
        "rows": shortened(found.rows, 28),
        "columns": shortened(found.columns, 28),
        "note": found.note,
        "effects": found.effects,
        "missed": found.missed.astype(float),
    }


def _problem(name: str, options: dict[str, Any]) -> Callable[..., Any]:
    check_choice("problem", name, PROBLEMS)
    shape = {key: options.pop(key) for key in ("omega", "angle", "dx", "dy") if key in options}
    return partial(getattr(fsic.datasets, name), **shape)


def _simulate(problem: str, n: list[int], rng: int, **shape: Any) -> dict[str, Any]:
    x, y = _problem(problem, shape)(*n, rng=rng, **shape)
    return {"x": x, "y": y}


def _plan(
    plan: Callable[..., Any],
    test: str,
    x: Any = None,
    y: Any = None,
    problem: str = "",
    **options: Any,
) -> Any:
    check_choice("test", test, TESTS)
    source = _problem(problem, options) if problem else (x, y)
    if "power" in options:
        options["target"] = options.pop("power")
    found = plan(source, test=getattr(fsic, test), **{"nan_policy": "omit"} | options)
    if not isinstance(found, fsic.Power):
        return found
    return {
        "n": found.n.astype(float),
        "power": found.power,
        "conf.low": found.interval[0],
        "conf.high": found.interval[1],
    }


ACTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(_test, name) for name in TESTS},
    "two_sample_test": _compare,
    "screen": _screen,
    "select": _select,
    "conditional": _conditional,
    "matrix": _matrix,
    "simulate": _simulate,
    "power": partial(_plan, fsic.power),
    "sample_size": partial(_plan, fsic.sample_size),
}
