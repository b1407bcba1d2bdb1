"""Many tests of two columns given others, in one table, as a search for a causal graph makes."""

import threading
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fsic.engine.covariates import TooFewRowsError
from fsic.engine.driver import MultiscaleTest
from fsic.engine.given import SameColumnError
from fsic.engine.options import Options
from fsic.engine.result import listed
from fsic.engine.study import study_of
from fsic.read.containers import read
from fsic.read.sample import check_missing
from fsic.read.table import Table
from fsic.resample.pvalue import BOUND_ONLY, Stopping
from fsic.residualise.covariates.pair import Models
from fsic.runtime.checks import DataWarning, warn

#: A search only compares p-values with its α, so those well above 0.05 get few resamples.
STOPPING = Stopping((BOUND_ONLY, (32, 0.15), (256, 0.07), (2048, 0.0)))
#: Warnings are caught for the whole process, and pgmpy tests on several threads.
_one_at_a_time = threading.Lock()


class ConditionalTests:
    """Each column's model given a set is fitted once, and each warning is given once."""

    def __init__(self, data: Any, models: Models | None = None, rng: Any = 0, **options: Any):
        self.table = table = read(data, "data").on_host().checked()
        self.options = Options(rng=rng, progress=False, **options)
        self.options.rng, self.options.models = self.options.seed, models or Models(table.n or 1)
        missing = {column.subject("data"): int(mask.sum()) for column, mask in table.missing_rows()}
        check_missing(Counter(missing), self.options.nan_policy)
        self._pvalues, self._warned = dict[tuple[int, ...], float](), set[str]()

    def pvalue(self, x: int, y: int, given: Iterable[int]) -> float:
        """By the columns' places. Neither the order of x and y nor that of the others matters."""
        key = self.ordered(x, y, given)
        with _one_at_a_time:
            if key not in self._pvalues:
                self._pvalues[key], messages = self._test(*self.tables(key))
                for message in (text for text in messages if text not in self._warned):
                    self._warned.add(message)
                    warn(message)
        return self._pvalues[key]

    def ordered(self, x: int, y: int, given: Iterable[int]) -> tuple[int, ...]:
        key = *sorted(map(int, (x, y))), *sorted(set(map(int, given)))
        if len(set(key)) < len(key):
            raise ValueError("x, y and the columns that are held fixed must all differ.")
        return key

    def tables(self, key: tuple[int, ...]) -> tuple[Table, Table, Table | None]:
        x, y, *given = (self.table.columns[j] for j in key)
        return self.table.only(x), self.table.only(y), self.table.select(given) if given else None

    def _test(self, x: Table, y: Table, given: Table | None) -> tuple[float, list[str]]:
        """Where nothing can be tested the p-value is 0, as no edge may go without evidence."""
        kept = "No edge is removed by a test that cannot be made."
        try:
            with (
                warnings.catch_warnings(record=True, action="always", category=DataWarning) as seen,
                study_of(x, y, replace(self.options, given=given)) as study,
            ):
                if study.is_determined:
                    return 0.0, [
                        f"Other columns all but determine {listed(study.determined)}. {kept}"
                    ]
                pvalue = 1.0
                if not study.is_empty:
                    test = MultiscaleTest.of(study.sample, study.design, study.rng, study.workers)
                    stopping = STOPPING.unless(self.options.n_resamples)
                    pvalue = test.run(study.rng, study.workers, stopping)[0].value
        except SameColumnError as error:
            return 0.0, [f"{listed(tuple(sorted(error.names)))} have the same values. {kept}"]
        except TooFewRowsError:
            return 0.0, [f"There are too few rows to hold some sets of columns fixed. {kept}"]
        return pvalue, [str(warning.message) for warning in seen]
