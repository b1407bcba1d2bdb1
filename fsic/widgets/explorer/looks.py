"""Tests on the held-out rows that keep their level however often one looks."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from hashlib import sha256

from fsic.engine.driver import MultiscaleTest
from fsic.engine.result import Result
from fsic.engine.study import Outcome
from fsic.methods.nfsic import METHODS, multiscale
from fsic.methods.optimized import held_out_test
from fsic.widgets.explorer.halves import Halves
from fsic.widgets.explorer.state import State
from fsic.widgets.explorer.training import Training

#: The share of α that the first look gets.
FIRST = 0.8
#: Stands for whatever looks at the held-out rows went into locations that came from Python.
OUTSIDE = "outside"


class Looks:
    """The first look is an ordinary test, at most of α.

    Each p-value shown tells something about the held-out rows, which later edits can exploit, so
    no factor that grows with the count is safe by itself. Later looks must therefore also pass
    one multiscale test of those rows, at the rest of α, which no edit can influence. Each set of
    columns held fixed is a hypothesis of its own, with its own α and its own such test.
    """

    def __init__(
        self,
        halves: Halves,
        record: Iterable[str],
        screened: float | None,
        worded: Callable[[Result], Result],
    ) -> None:
        self._halves, self._screened, self._worded = halves, screened, worded
        #: Each look in turn, as "hypothesis-state" in digests, which the explorer's code carries.
        self.record = list(record)
        if isinstance(record, str) or not all(isinstance(look, str) for look in self.record):
            raise ValueError(f"looks must be the list in an explorer's code; got {record!r}.")
        self._results: dict[str, Result] = {}
        self._gate = cache(self._multiscale_pvalue)

    def __len__(self) -> int:
        return sum(not look.endswith(OUTSIDE) for look in self.record)

    def suspect(self, state: State) -> None:
        """Allow for locations that may have been tuned on the held-out rows."""
        self.record = self.record or [f"{_digest(state.held)}-{OUTSIDE}"]

    def seen(self, training: Training, state: State) -> Result | None:
        """The result of an earlier look at this state, here or where the record was made."""
        is_seen = self.record and self._key(training, state) in self.record
        return self.look(training, state) if is_seen else None

    def look(self, training: Training, state: State) -> Result:
        if (key := self._key(training, state)) not in self._results:
            result = self._adjusted(state) if state.held else self._plain(training, state)
            self.record += [] if key in self.record else [key]
            result = self._corrected(result, state.held, self.record.index(key))
            self._results[key] = self._worded(result)
        return self._results[key]

    def _key(self, training: Training, state: State) -> str:
        tested = (
            _positions(state) if state.held else (training.locations(state).to_json(), state.gamma)
        )
        return f"{_digest(state.held)}-{_digest(tested)}"

    def _plain(self, training: Training, state: State) -> Result:
        whole, study = self._halves.whole, self._halves.held_out((), purpose=1)
        with study.workers:
            tuned, lag = training.tuned(state), training.lag
            outcome = held_out_test(whole, study, tuned, lag, "permutation", state.gamma)
        return whole.result(METHODS["optimized"], outcome)

    def _adjusted(self, state: State) -> Result:
        """The default test, on the kernel's columns.

        Kernels at fixed locations cannot follow x and y as the covariates move them, and an ascent
        would seek out the bias that this leaves.
        """
        study = self._halves.held_out(state.held, purpose=1, used=_positions(state))
        with study.workers:
            outcome = Outcome() if study.is_empty else multiscale(study)
        result = study.result(METHODS["multiscale"], outcome, name="T")
        return replace(result, n=result.n + (n := self._halves.n_training), n_training=n)

    def _corrected(self, result: Result, held: tuple[str, ...], index: int) -> Result:
        if self._screened is not None:
            why = "the screen that picked this pair from all rows"
            result = replace(result, n_resamples=0, pvalue_is_bound=False)
            return replace(result, pvalue=self._screened, correction=why)
        if index == 0:
            pvalue = min(1.0, result.pvalue / FIRST)
            return replace(result, pvalue=pvalue, correction="further looks")
        own = [look for look in self.record[: index + 1] if look.startswith(_digest(held))]
        count = sum(not look.endswith(OUTSIDE) for look in own)
        share = 1 - FIRST if own[0] == self.record[0] else 1
        pvalue = min(1.0, max(count * result.pvalue, self._gate(held) / share))
        why = "locations that came from Python" if share < 1 else "earlier looks"
        return replace(result, pvalue=pvalue, correction=f"{count} looks" if count > 1 else why)

    def _multiscale_pvalue(self, held: tuple[str, ...]) -> float:
        study = self._halves.held_out(held, purpose=2)
        if study.is_empty or (sample := study.sample.varying()) is None:
            return 1.0
        with study.workers as workers:
            test = MultiscaleTest.of(sample, study.design, study.rng, workers)
            return test.run(study.rng, workers, study.options.stopping)[0].value


def _positions(state: State) -> list[list[int]]:
    return [[column.position for column in side.basis.columns] for side in state.sides]


def _digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:8]
