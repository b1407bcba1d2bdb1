"""A quick working model of y: least squares on a few features of each column."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fsic.read.sample import Sample, row_codes
from fsic.read.table import Table
from fsic.runtime.arrays import Floats, Indices, Mask, ranges, ranks, subsample
from fsic.runtime.workers import interruptible

#: The rows for each feature of a number, and of a category; and the most features that each gets.
ROWS_PER_CURVE, ROWS_PER_LEVEL, MAX_CURVES, MAX_LEVELS = 60, 15, 8, 32
#: The model is fitted to at most so many values and rows, but to no fewer rows than the last.
MAX_VALUES, MAX_ROWS, MIN_ROWS = 2**25, 2**15, 2000
#: So many classes of y are told apart, and so many of a category's features enter joint terms.
MAX_CLASSES, MAX_CONTRASTS = 12, 4
#: A feature with less than this share of its variance left adds nothing.
MIN_LEFT = 1e-3


class Term(NamedTuple):
    """One column or two; or, with ``features``, a product of one factor from each of several."""

    columns: tuple[int, ...]
    features: tuple[int, ...] = ()


class Fit(NamedTuple):
    """What some terms leave of y: of its mean responses, and for a number of its spread too."""

    means: Floats
    spreads: Floats
    #: Orthonormal vectors that span the terms, and the terms' columns.
    basis: Floats
    columns: list[int]
    #: For each feature, the share of its variance that the terms leave.
    left: Floats


class Stack(NamedTuple):
    """A few functions of each column, side by side."""

    values: Floats
    #: Each function's column, and its place among that column's.
    owners: Indices
    places: Indices

    @classmethod
    def of(cls, blocks: list[Floats]) -> "Stack":
        widths = np.array([block.shape[1] for block in blocks])
        owners = np.repeat(range(len(blocks)), widths)
        return cls(np.hstack(blocks), owners, ranges(0 * widths, widths))


class WorkingModel:
    def __init__(
        self,
        columns: Sequence[Table],
        sample: Sample,
        given: Sequence[Table],
        rng: np.random.Generator,
    ) -> None:
        y, groups = sample.y, sample.others.get("groups")
        size = min(max(MAX_VALUES // (MAX_CURVES * len(columns)), MIN_ROWS), MAX_ROWS)
        self.columns, self.rows = columns, subsample(y.n, size, rng)
        self.n = len(self.rows)
        #: Each row's independent unit.
        self.units = row_codes(groups)[self.rows] if groups else np.arange(self.n)
        #: What the model regresses on, and what its products are made of.
        self.features, self.factors = (
            Stack.of([function(table)[self.rows] for table in interruptible(columns)])
            for function in (_features, _factors)
        )
        values = (table.values(table.columns[0])[self.rows] for table in columns)
        #: Columns × rows: each column's rows in order, and whether its value then rises.
        self.orders, self.rises = map(np.array, zip(*map(_sorted, values), strict=True))
        self.rises[[table.is_category[0] for table in columns]] = False
        self._fixed = [np.ones((self.n, 1)), *(_features(table)[self.rows] for table in given)]
        blocks = [_features(y.only(column))[self.rows] for column in y.columns]
        # A number of few values may well name classes, in no order.
        is_graded = [len(np.unique(block[:, 0])) > MAX_CLASSES for block in blocks]
        blocks = [b[:, : 1 if g else MAX_CLASSES] for b, g in zip(blocks, is_graded, strict=True)]
        self._responses = np.hstack(blocks)
        self._is_graded = np.repeat(is_graded, [block.shape[1] for block in blocks])

    def product(self, term: Term) -> Floats:
        """A product's values on all rows."""
        return np.prod([_factors(self.columns[j])[:, k] for j, k in zip(*term, strict=True)], 0)

    def fit(self, terms: Sequence[Term]) -> Fit:
        columns = columns_of(terms)
        design = [*self._fixed, self.features.values[:, np.isin(self.features.owners, columns)]]
        for term in (term for term in terms if term.features):
            at = self.factors.owners.searchsorted(term.columns) + term.features
            design.append(self.factors.values[:, at].prod(axis=1, keepdims=True))
        basis = _orthonormal(np.hstack(design))
        # Powers of the fitted values stand for a link function, as in Ramsey's RESET.
        fitted = np.tanh(basis @ (basis.T @ self._responses) / 2)
        basis = _orthonormal(np.hstack([basis, fitted**2, fitted**3]))

        def standard_residuals(values: Floats) -> Floats:
            values = values - basis @ (basis.T @ values)
            variances = np.square(values).sum(axis=0) / max(self.n - basis.shape[1], 1)
            return (values / np.sqrt(variances + 1e-9)).astype(np.float32)

        means = standard_residuals(self._responses)
        spreads = standard_residuals(np.sqrt(np.abs(means[:, self._is_graded])))
        basis = basis.astype(np.float32)
        left = 1 - np.square(basis.T @ self.features.values).sum(axis=0) / self.n
        return Fit(means, spreads, basis, columns, left)

    def explained(self, fit: Fit, share: float, width: int = 1) -> set[int]:
        """The columns of whose first ``width`` features the fit leaves less than this share."""
        _, owners, places = self.features
        return {*owners.tolist()} - {*owners[(fit.left > share) & (places < width)].tolist()}


def columns_of(terms: Iterable[Term]) -> list[int]:
    """In the order in which they came."""
    return list(dict.fromkeys(j for term in terms for j in term.columns))


def _features(table: Table) -> Floats:
    """Of one column of the user's, with mean 0 and variance 1, and uncorrelated."""
    (column, *indicators), values = table.columns, table.values(table.columns[0])
    if column.is_category:
        counts = np.bincount(values)
        width = min(len(counts) - 1, max(table.n // ROWS_PER_LEVEL, 2), MAX_LEVELS)
        raw = [values == level for level in np.argsort(-counts, kind="stable")[:width]]
    else:
        u = ranks(values)
        scores = ndtri(u).clip(-2.75, 2.75)
        width = min(len(np.unique(u)) - 1, max(table.n // ROWS_PER_CURVE, 2), MAX_CURVES)
        raw = [scores, scores**2, u, *(np.cos(np.pi * k * u) for k in range(2, width - 1))][:width]
    raw += [table.values(indicator) for indicator in indicators]
    q, r = np.linalg.qr(np.column_stack([np.ones(table.n), *raw]))
    return (q * (np.abs(r.diagonal()) > 1e-6) * table.n**0.5)[:, 1:].astype(np.float32)


def _factors(table: Table) -> Floats:
    """With mean 0 and variance 1. For a number: its rank, a step, its normal score and a bend."""
    if table.is_category[0]:
        return _features(table)[:, :MAX_CONTRASTS]
    u = ranks(table.values(table.columns[0]))
    raw = [u, np.sign(u - 0.5), ndtri(u).clip(-2.75, 2.75), np.cos(2 * np.pi * u)]
    shapes = np.column_stack(raw[: max(len(np.unique(u)) - 1, 1)])
    return ((shapes - shapes.mean(axis=0)) / (shapes.std(axis=0) + 1e-9)).astype(np.float32)


def _sorted(values: Floats) -> tuple[Indices, Mask]:
    order = values.argsort(kind="stable").astype(np.int32)
    return order[:-1], values[order[1:]] != values[order[:-1]]


def _orthonormal(design: Floats) -> Floats:
    variances, axes = np.linalg.eigh(design.T @ design)
    is_kept = variances > 1e-7 * variances[-1]
    return design @ (axes[:, is_kept] / np.sqrt(variances[is_kept]))
