"""The test as pgmpy calls it."""

from collections.abc import Hashable, Iterable
from typing import Any

from fsic.analyses.conditional import ConditionalTests
from fsic.methods.nfsic import nfsic_test
from fsic.runtime.arrays import Seed


class PgmpyTest:
    """A ``ci_test`` for pgmpy's ``PC``.

    Parameters
    ----------
    data
        The data frame that ``PC`` is fitted to, with columns of any type.
    groups, n_resamples, rng, workers
        As for `fsic.nfsic_test`. The seed is 0 by default, so that a search can be repeated.

    Attributes
    ----------
    p_value_, effect_size_
        Those of the latest test, for ``PC``'s ``orient_rule``.

    Examples
    --------
    >>> import numpy as np, pandas as pd, fsic
    >>> from pgmpy.causal_discovery import PC
    >>> a, b, e = np.random.default_rng(0).normal(size=(3, 500))
    >>> data = pd.DataFrame({"a": a, "b": b, "c": a**2 + np.abs(b) + e / 2})
    >>> search = PC(ci_test=fsic.causal.PgmpyTest(data), show_progress=False).fit(data)
    >>> sorted(search.causal_graph_.edges)
    [('a', 'c'), ('b', 'c')]
    """

    def __init__(
        self,
        data: Any,
        *,
        groups: Any = None,
        n_resamples: int | None = None,
        rng: Seed = 0,
        workers: int | None = None,
    ) -> None:
        self._options = {"groups": groups, "n_resamples": n_resamples, "workers": workers}
        self._tests = ConditionalTests(data, rng=rng, **self._options)
        self._places = {label: j for j, label in enumerate(data.columns)}

    def __call__(
        self,
        X: Hashable,
        Y: Hashable,
        Z: Iterable[Hashable] = (),
        significance_level: float = 0.05,
        **_: Any,
    ) -> bool:
        """Whether X and Y pass as independent given Z."""
        if unknown := [label for label in (X, Y, *Z) if label not in self._places]:
            raise ValueError(f"data has no column {unknown[0]!r}. Pass PgmpyTest the same table.")
        x, y, *given = (self._places[label] for label in (X, Y, *Z))
        self._latest = self._tests.ordered(x, y, given)
        self.p_value_ = pvalue = self._tests.pvalue(x, y, given)
        return pvalue >= significance_level

    @property
    def effect_size_(self) -> float | None:
        if self.p_value_ == 0:  # the test could not be made
            return 1.0
        x, y, given = self._tests.tables(self._latest)
        seed = self._tests.options.seed
        return nfsic_test(x, y, given=given, rng=seed, progress=False, **self._options).effect_size
