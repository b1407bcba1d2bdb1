"""A test's finding, from its study."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from fsic.engine.study import Study
from fsic.explain.dependence import ROWS, Dependence
from fsic.explain.description import Description
from fsic.explain.finding import Finding
from fsic.explain.kept import Kept
from fsic.explain.observations import Observations
from fsic.features.margins import Codes
from fsic.read.stream import Stream

#: A picture's dots are so many values at most, but no fewer rows than this.
DOT_VALUES, MIN_DOTS = 2**19, 256


def finding_of(
    study: Study,
    dependence: Dependence,
    pvalue: float,
    lag: int,
    codes: Sequence[Codes] = (),
    **locations: Any,
) -> Finding:
    """Of all the study's rows. If the test made ``codes`` of them, those spare a copy."""
    tables, kept = (study.sample.x, study.sample.y), []
    count = min(max(DOT_VALUES // sum(len(t.columns) for t in tables), MIN_DOTS), ROWS)
    dots = study.design.some_pairs(lag, count, study.rng)
    for k, few in enumerate((dependence.sample.x, dependence.sample.y)):
        if codes:
            kept.append(Kept.of_codes(codes[k], few.columns, dots[k]))
        else:  # locations may rest on columns that do not vary
            hints = tuple(filter(set(tables[k].columns).__contains__, few.columns))
            kept.append(Kept.of_table(tables[k], hints or tables[k].columns, dots[k]))
    describe = partial(_description, study.design.observations(lag), pvalue, study.stream)
    return Finding(
        dependence, study.whole.template(), (kept[0], kept[1]), dots, describe, **locations
    )


def _description(
    observations: partial[Observations], pvalue: float, stream: Stream | None, x: Kept, y: Kept
) -> Description:
    rows, hints = observations(x.binned(), y.binned()), []
    for kept, columns in zip((x, y), rows.sides, strict=True):
        places = {binned.column.position: j for j, binned in enumerate(columns)}
        hints.append([places[column.position] for column in kept.hints])
    return Description(rows, pvalue, hints, stream)
