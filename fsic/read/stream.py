"""Data too large to hold. A first pass counts the rows, and draws a sample to fit features to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import blake2b
from operator import add
from typing import NamedTuple

import numpy as np

from fsic.read.inspection import is_autocorrelated, warn_of_row_order
from fsic.read.missing import with_missing_kept
from fsic.read.parts import Parts
from fsic.read.sample import MIN_ROWS, Sample, levels_by_appearance
from fsic.read.table import Column, Table
from fsic.read.text import Parser, parsed, parser_for, with_text_parsed
from fsic.runtime.arrays import Indices, Mask
from fsic.runtime.workers import Workers

SAMPLE_ROWS, SAMPLE_VALUES = 2**17, 2**24
#: A part with no more levels than this sends a row of each.
FEW_LEVELS = 255
#: So many of a category's smallest hashes estimate its number of levels, to about 1.5%.
SKETCH = 4096


class Schema(NamedTuple):
    """A side's columns, as the whole stream has them."""

    columns: tuple[Column, ...]
    #: By position: how text is parsed, and the codes of the levels that are rarest in the sample.
    parsers: dict[int, Parser]
    rarest: dict[int, Indices]
    #: By position: the number that stands for a missing value, where those are kept.
    fills: dict[int, float]

    @classmethod
    def of_sample(cls, table: Table, parsers: dict[int, Parser], gaps: dict[int, Mask]) -> "Schema":
        """``table`` has its ``gaps`` filled."""
        fills = {j: table.data[j][mask.argmax()] for j, mask in gaps.items()}
        counts = {
            c.position: np.bincount(table.values(c).astype(int)) for c in table.columns if c.levels
        }
        rarest: dict[int, Indices] = {
            j: np.flatnonzero(k == k[k > 0].min()) for j, k in counts.items()
        }
        return cls(table.columns, parsers, rarest, fills)

    def of(self, table: Table) -> Table:
        """A part's columns, as numbers of the whole stream's."""
        own, data = {column.position: column for column in table.columns}, {}
        for column in self.columns:
            j = column.position
            if column.is_indicator:
                data[j] = table.missing.get(column.owner, np.zeros(table.n, bool)) * 1.0
                continue
            if j in table.missing and table.missing[j].all():  # and so of no known kind
                data[j] = np.full(table.n, self.fills.get(j, 0))
                continue
            part = table.only(own[j])
            if j in self.parsers and own[j].is_text:
                try:
                    part = parsed(part, own[j], self.parsers[j])
                except ValueError as error:
                    raise ValueError(
                        f"Column {column.label!r} holds {column.kind}s as text, but also "
                        f"{str(error)!r}. Convert it first."
                    ) from None
            if (source := part.columns[0]).kind != column.kind:
                raise TypeError(
                    f"Column {column.label!r} is of kind {column.kind!r} in some parts and "
                    f"{source.kind!r} in others. Give it one type."
                )
            if column.levels:
                data[j] = self._codes(source.levels, column)[part.values(source).astype(int)]
            else:
                data[j] = part.host_numbers()[:, 0] + (source.origin - column.origin)
            if j in table.missing:
                data[j][table.missing[j]] = self.fills.get(j, 0)
        return Table(self.columns, data)

    def _codes(self, levels: Sequence[str], column: Column) -> Indices:
        """A level that the sample lacks is pooled with a rare one, the same in every part."""
        known = {level: code for code, level in enumerate(column.levels)}
        codes = np.array([known.get(level, -1) for level in levels])
        if (new := np.flatnonzero(codes < 0)).size:
            rarest = self.rarest[column.position]
            codes[new] = rarest[_hashes([levels[j] for j in new.tolist()]) % np.uint64(len(rarest))]
        return codes


@dataclass(frozen=True, eq=False)
class Stream:
    parts: Parts
    #: The complete rows.
    n: int
    sample: Sample
    x: Schema
    y: Schema
    #: For each category, by side and position: the stream's levels for each of its rows.
    level_shares: dict[tuple[str, int], float]
    given: Schema | None = None


class _Part(NamedTuple):
    n: int
    #: Rows drawn at random, and then some that they overlook.
    sample: Sample
    is_drawn: Mask
    is_autocorrelated: bool
    hashes: dict[tuple[str, int], Indices]


def stream_of(parts: Parts, seed: int, workers: Workers) -> Stream:
    found: list[_Part] = parts.fold(partial(_survey, parts.n, seed), add, workers)
    sizes = [part.n for part in found]
    (x, x_parsers), (y, y_parsers) = (
        _stacked([getattr(part.sample, side) for part in found]) for side in "xy"
    )
    if x.n < MIN_ROWS:
        raise ValueError(f"Only {sum(sizes):,} of the {parts.n:,} rows have no missing values.")
    drifts = np.average([part.is_autocorrelated for part in found], weights=sizes) > 0.5
    if drifts and not found[0].sample.others:  # covariates may account for the drift
        warn_of_row_order()
    shares = {
        key: _n_distinct([part.hashes[key] for part in found if key in part.hashes]) / sum(sizes)
        for key in set().union(*(part.hashes for part in found))
    }
    others = {n: _stacked([p.sample.others[n] for p in found]) for n in found[0].sample.others}
    sample = Sample(x, y, {n: table for n, (table, _) in others.items()}, parts.n - sum(sizes))
    drawn = np.flatnonzero(np.concatenate([part.is_drawn for part in found]))
    sample = sample.take(_completed(sample, drawn))
    x, y = levels_by_appearance(sample.x), levels_by_appearance(sample.y)
    tables = {name: levels_by_appearance(table) for name, table in sample.others.items()}
    sample = replace(sample, x=x, y=y, others=tables).with_missing_kept()
    x_schema = Schema.of_sample(sample.x, x_parsers, x.missing)
    y_schema = Schema.of_sample(sample.y, y_parsers, y.missing)
    given = None
    if others:
        z = sample.others["given"]
        given = Schema.of_sample(z, others["given"][1], tables["given"].missing)
    return Stream(parts, sum(sizes), sample, x_schema, y_schema, shares, given)


def _survey(total: int, seed: int, index: int, part: Sample) -> list[_Part]:
    rng, sides = np.random.default_rng([seed, 0, index]), {"x": part.x, "y": part.y}
    width = sum(len(table.columns) for table in (part.x, part.y, *part.others.values()))
    wanted = min(SAMPLE_ROWS, SAMPLE_VALUES // width)
    count = max(1, rng.binomial(part.n, min(1, wanted / total)))
    drawn = np.sort(rng.choice(part.n, count, replace=False))
    rows = _completed(part, drawn)
    hashes = {
        (side, column.position): np.sort(_hashes(column.levels))[:SKETCH]
        for side, table in sides.items()
        for column in table.columns
        if column.is_category
    }
    x, y = (levels_by_appearance(table.snapshot(rows)) for table in sides.values())
    others = {name: levels_by_appearance(t.snapshot(rows)) for name, t in part.others.items()}
    first = (with_text_parsed(levels_by_appearance(t.take(slice(0, 1000)))) for t in sides.values())
    return [
        _Part(
            part.n,
            Sample(x, y, others),
            np.arange(len(rows)) < count,
            all(is_autocorrelated(with_missing_kept(table)) for table in first),
            hashes,
        )
    ]


def _completed(sample: Sample, drawn: Indices) -> Indices:
    """The drawn rows, and one more for each level they lack and each column they leave constant."""
    found = [np.zeros(0, dtype=int)]
    for table in map(with_missing_kept, (sample.x, sample.y, *sample.others.values())):
        for column in table.columns:
            values = table.values(column)
            if 0 < len(column.levels) <= FEW_LEVELS:
                levels, first = np.unique(values, return_index=True)
                found.append(first[~np.isin(levels, values[drawn])])
            elif (values[drawn] == values[drawn[0]]).all():
                found.append(np.flatnonzero(values != values[drawn[0]])[:1])
    return np.append(drawn, np.unique(np.concatenate(found)))


def _stacked(tables: list[Table]) -> tuple[Table, dict[int, Parser]]:
    """The parts' rows as one table. Text is parsed once, by what all the parts hold."""
    missing = {
        j: np.hstack([table.missing.get(j, np.zeros(table.n, bool)) for table in tables])
        for j in set().union(*(table.missing for table in tables))
    }
    columns = tuple(_common(tables, k) for k in range(len(tables[0].columns)))
    alike = [Schema(columns, {}, {}, {}).of(table) for table in tables]
    data = {c.position: np.hstack([table.values(c) for table in alike]) for c in columns}
    table, parsers = Table(columns, data, missing), {}
    for column in columns:
        if column.is_text and column.levels and (parse := parser_for(column.levels)):
            table, parsers[column.position] = parsed(table, column, parse), parse
    table = table.snapshot(np.arange(table.n))  # times become seconds, as they do in every part
    return table, parsers


def _common(tables: list[Table], k: int) -> Column:
    """The k-th column, as the parts that have any values of it agree."""
    versions = [
        t.columns[k] for t in tables if not np.all(t.missing.get(t.columns[k].position, False))
    ] or [tables[0].columns[k]]
    levels = tuple(dict.fromkeys(level for column in versions for level in column.levels))
    return replace(versions[0], levels=levels, origin=min(column.origin for column in versions))


def _hashes(levels: Sequence[str]) -> Indices:
    """Python's own hash of text differs from process to process."""
    digests = (blake2b(level.encode(errors="replace"), digest_size=8).digest() for level in levels)
    return np.frombuffer(b"".join(digests), dtype=np.uint64)


def _n_distinct(hashes: list[Indices]) -> float:
    """The k-minimum-values estimate (Bar-Yossef et al., 2002), which is exact for few."""
    distinct = np.unique(np.concatenate(hashes))
    return (
        len(distinct) if len(distinct) < SKETCH else (SKETCH - 1) * 2.0**64 / distinct[SKETCH - 1]
    )
