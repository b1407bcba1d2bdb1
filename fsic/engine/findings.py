"""A test's finding, from its study."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

from fsic.engine.study import Study
from fsic.explain.dependence import ROWS, Dependence
from fsic.explain.description import Description
from fsic.explain.finding import Finding
from fsic.explain.kept import Kept
from fsic.explain.observations import Observations
from fsic.features.margins import Codes
from fsic.search.family import Pattern

#: A picture's dots are so many values at most, but no fewer rows than this.
DOT_VALUES, MIN_DOTS = 2**19, 256


def finding_of(
    study: Study,
    dependence: Dependence,
    pvalue: float,
    lag: int,
    codes: Sequence[Codes] = (),
    pattern: Pattern | None = None,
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
    design = study.design
    determined = [[k for k in side if k in study.determined] for side in design.determined]
    description = partial(
        Description,
        pvalue=pvalue,
        stream=study.stream,
        compares_samples=study.options.compares_samples,
        pattern=pattern or dependence.pattern,
    )
    describe = partial(_description, description, design.observations(lag), determined)
    return Finding(
        dependence, study.whole.template(), (kept[0], kept[1]), dots, describe, **locations
    )


def _description(
    description: partial[Description],
    observations: partial[Observations],
    determined: Sequence[Sequence[Hashable]],
    *kept: Kept,
) -> Description:
    sides, hints = [], []
    for side, left_out in zip(kept, determined, strict=True):
        every = side.binned()
        sides.append([binned for binned in every if binned.column.label not in left_out] or every)
        places = {binned.column.position: j for j, binned in enumerate(sides[-1])}
        hints.append([places[c.position] for c in side.hints if c.position in places] or [0])
    return description(observations(*sides).reweighted(), hints=hints)
