"""The interface for a family of kernels on one side, searched against the other side's scores."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from fsic.features.margins import Codes
from fsic.runtime.arrays import Floats, Indices, on_host, subsample, take_rows


class Pattern(NamedTuple):
    """What a search found: a feature of x that goes with a feature of y, on some paired rows."""

    rows: tuple[Indices, Indices]
    features: tuple[Floats, Floats]
    #: How much each feature draws on each column of its side.
    shares: tuple[Floats, Floats]
    lag: int = 0
    #: The one that was searched, against a response of the other.
    side: int = 0
    #: Whether the features are T's, and so were fitted to these very rows.
    is_fitted: bool = False

    def thinned(self, count: int, rng: np.random.Generator) -> "Pattern":
        """On at most so many rows, in their order."""
        kept = self.rows[0].argsort()[subsample(len(self.rows[0]), count, rng)]
        (i, j), (f, g) = self.rows, self.features
        return self._replace(rows=(i[kept], j[kept]), features=(f[kept], g[kept]))


@dataclass(frozen=True, eq=False)
class Shuffled:
    """Some rows of a side, in a random order, so that nothing can draw on the data's own."""

    codes: Codes
    rows: Indices
    rng: np.random.Generator

    @cached_property
    def matrix(self) -> Indices:
        """Rows × columns, as codes."""
        return on_host(self.codes(self.rows))

    def order(self, column: int) -> Indices:
        """By the values themselves, which tell apart the rows of one bin.

        Ties fall in an order of their own, or they would relate the two sides' ranks.
        """
        table, places = self.codes.table, self.rng.permutation(len(self.rows))
        values = on_host(take_rows(table.values(table.columns[column]), self.rows[places]))
        return places[values.argsort()]


class Family(ABC):
    """Kernels on some columns of a side. What they are set against is a *response*."""

    #: Of α, for one column against one response.
    share: ClassVar[float]
    #: About the values that one response takes for each row.
    cost: int

    @classmethod
    @abstractmethod
    def columns_of(cls, codes: Codes, columns: Indices, responses: int) -> Indices:
        """Those of the ``columns`` that are worth a search against so many responses."""

    @abstractmethod
    def __init__(self, side: Shuffled, columns: Indices) -> None: ...

    @abstractmethod
    def logs(self, responses: Floats, coarseness: Floats) -> Floats:
        """Resamples × responses × kernels: log(share / p), from rough p-values.

        ``responses`` is resamples × responses × rows, with means of 0 and variances of 1.
        """

    @abstractmethod
    def feature(self, response: Floats, kernel: int) -> tuple[Floats, Indices]:
        """What a kernel makes of one response, on each row, and the columns that it draws on."""
