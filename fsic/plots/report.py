"""A screen as one HTML file, which needs nothing else to be read."""

import base64
import io
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from fsic.analyses.adjustment import ADJUSTMENTS
from fsic.analyses.plan import Plan, plan_screen
from fsic.analyses.screen import frame_like, run_screen
from fsic.engine.options import Options, Period
from fsic.engine.result import LEVEL, listed
from fsic.methods.nfsic import nfsic_test
from fsic.plots.picture import Picture
from fsic.plots.screen import plot_screen
from fsic.runtime.arrays import Seed
from fsic.runtime.checks import check_count, needs_extra, silenced

MAX_PAIRS, MAX_LISTED = 100, 500
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: white; max-width: 60em;
  margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
img { max-width: 100% } section { break-inside: avoid } h3 { margin: 2em 0 0 }
table { border-collapse: collapse; font-size: 0.85em; overflow-wrap: normal }
th, td { text-align: left; vertical-align: top; padding: 0.3em 0.6em; border-top: 1px solid #ddd }
td:nth-child(n+3):nth-child(-n+5) { white-space: nowrap } td:last-child { overflow-wrap: anywhere }
"""


def report(
    table: Any,
    target: Any = None,
    *,
    path: str | PathLike[str],
    title: str | None = None,
    n_pairs: int = 12,
    adjust: str = "bh",
    n_resamples: int | None = None,
    strata: Any = None,
    groups: Any = None,
    serial: bool = False,
    lags: int = 0,
    period: Period = None,
    given: Any = None,
    nan_policy: str = "omit",
    rng: Seed = None,
    workers: Any = None,
    progress: bool = True,
) -> Any:
    """Run `screen`, and write what it finds to one self-contained HTML file.

    The file has the matrix, each leading pair's picture and sentence, and a list of the findings.
    Its pictures show up to 2,048 of the table's rows as dots.

    Parameters
    ----------
    table, target, adjust, strata, groups, given, nan_policy, workers
        As for `screen`.
    n_resamples, serial, lags, period, rng, progress
        As for `nfsic_test`.
    path
        The file to write.
    title
        The report's heading.
    n_pairs
        How many of the leading findings get a picture.

    Returns
    -------
    data frame
        What `screen` returns.

    Examples
    --------
    >>> import tempfile, fsic
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     survey = fsic.datasets.anes96()
    ...     fsic.report(survey, "vote", path=f"{folder}/vote.html", n_pairs=1, rng=0).x[0]
    'PID'
    """
    options, count = Options.among(locals()), check_count("n_pairs", n_pairs, 0, MAX_PAIRS)
    plan = plan_screen(table, target, adjust, options)
    return frame_like(table, write_report(plan, path, title, count))


def write_report(
    plan: Plan, path: str | PathLike[str], title: str | None = None, n_pairs: int = 12
) -> dict[str, Any]:
    """Returns the screen's columns."""
    with needs_extra("plot", "A report"):
        from matplotlib.figure import Figure
    if not (path := Path(path)).parent.is_dir():  # said now, not after a long screen
        raise FileNotFoundError(f"The report's folder {str(path.parent)!r} does not exist.")

    pairs, columns = run_screen(plan)
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    found = [row for row in rows if row["pvalue_adjusted"] <= LEVEL]
    side = min(len(plan.columns), 40)
    size = (
        (6, 2.5 + 0.28 * side)
        if len({j for _, j in pairs}) == 1
        else (4 + 0.3 * side, 3 + 0.3 * side)
    )
    plot_screen(
        frame_like(None, columns), (matrix := Figure(size, layout="constrained")).subplots()
    )
    title = title or "Dependence between columns"
    parts = [
        f"<h1>{escape(title)}</h1><p>{escape(_summary(plan, rows, len(found)))}</p>",
        _image(matrix, "The effect size of each pair of columns"),
        "<h2>Leading findings</h2>" * bool(found and n_pairs),
        *(_section(plan, pair, row) for pair, row in zip(pairs, found[:n_pairs], strict=False)),
        _listing(found),
        _notes(rows),
    ]
    path.write_text(
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{STYLE}</style>\n" + "\n".join(parts) + "</html>\n",
        encoding="utf-8",
        errors="xmlcharrefreplace",
    )
    return columns


def _summary(plan: Plan, rows: list[dict[str, Any]], n_found: int) -> str:
    options, tested = plan.options, sum(not np.isnan(row["pvalue"]) for row in rows)
    words = {
        "strata": "Within strata of",
        "groups": "With rows grouped by",
        "given": "Adjusted for",
    }
    design = "".join(f" {words[k]} {listed(table.labels)}." for k, table in options.others.items())
    design += " As time series, net of trends, cycles and their own past." * options.serial
    return (
        f"{tested:,} pairs were tested on {plan.n:,} rows, and {n_found:,} are dependent, with "
        f"p-values of at most {LEVEL} after {ADJUSTMENTS[plan.adjust]} adjustment.{design} An "
        "effect size runs from 0 to 1, and for normal data is the size of the correlation. A "
        "region is the clearest of many, so its excess of rows describes the link and is no test. "
        f"Made by fsic's multiscale NFSIC test, with the seed {options.seed}."
    )


def _section(plan: Plan, pair: tuple[int, int], row: dict[str, Any]) -> str:
    from matplotlib.figure import Figure

    from fsic.plots.result import draw

    (x, y), options = (plan.columns[j][0].only(plan.columns[j][1]) for j in pair), plan.options
    design = {k: getattr(options, k) for k in ("serial", "lags", "period", "nan_policy", "rng")}
    with silenced():  # the screen has said it all
        result = nfsic_test(x, y, **design, **options.others, n_resamples=1, progress=False)
    if result.finding is None:
        return ""
    picture = Picture.of(result.finding.crosscut, "", is_found=True, has_asinh=True)
    size = max(6.4, 2 + 0.3 * len(picture.x.labels)), max(5, 2 + 0.2 * len(picture.y.labels))
    draw(picture, (figure := Figure(size, layout="constrained")).subplots(), picture.caption)
    lag = f"Lag: {row['lag']} rows" if row.get("lag") else None
    sentences = [
        f"Effect size {_effect(row)}, adjusted {_pvalue(row)}",
        lag,
        row["direction"],
        result.where,
    ]
    heading, words = f"{row['x']} and {row['y']}", ". ".join(filter(None, sentences))
    image = _image(figure, heading)
    return f"<section><h3>{escape(heading)}</h3><p>{escape(words)}.</p>{image}</section>"


def _listing(found: list[dict[str, Any]]) -> str:
    if not found:
        return ""
    lines = [
        (row["x"], row["y"], f"{row['n']:,}", _effect(row), _pvalue(row), row["where"] or "")
        for row in found[:MAX_LISTED]
    ]
    heads = ("x", "y", "rows", "effect size (95% interval)", "adjusted", "where")
    body = "".join("<tr>" + "".join(f"<td>{escape(str(cell))}" for cell in line) for line in lines)
    heading = "All findings" if len(lines) == len(found) else f"The first {len(lines)} findings"
    return f"<h2>{heading}</h2><table><tr>{''.join(f'<th>{head}' for head in heads)}{body}</table>"


def _notes(rows: list[dict[str, Any]]) -> str:
    notes = dict.fromkeys(note for row in rows for note in (row["note"] or "").split("; ") if note)
    items = "".join(f"<li>{escape(note)}" for note in list(notes)[:MAX_LISTED])
    return f"<h2>Notes</h2><ul>{items}</ul>" if notes else ""


def _effect(row: dict[str, Any]) -> str:
    return "{effect_size:.2f} ({effect_low:.2f} to {effect_high:.2f})".format_map(row)


def _pvalue(row: dict[str, Any]) -> str:
    return "p < 0.001" if row["pvalue_adjusted"] < 0.001 else f"p = {row['pvalue_adjusted']:.2g}"


def _image(figure: Any, description: str) -> str:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=110)
    source = f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    return f'<img alt="{escape(description)}" src="{source}">'
