"""A forward and backward search for the columns that y depends on, given each other."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from fsic.analyses.plan import plan_screen
from fsic.analyses.screen import run_screen
from fsic.analyses.selection.model import (
    MAX_CONTRASTS,
    MIN_LEFT,
    Fit,
    Term,
    WorkingModel,
    columns_of,
)
from fsic.analyses.selection.proposals import Proposal, proposals
from fsic.engine.options import Options
from fsic.engine.preview import previewed
from fsic.engine.study import study_of
from fsic.read.sample import Sample
from fsic.read.table import Column, Table
from fsic.resample.pvalue import STAGES
from fsic.residualise.covariates.pair import Models
from fsic.runtime.workers import Workers

#: The shares of alpha for single columns, and for each of pairs, products of two and of three.
SINGLE_SHARE, JOINT_SHARE = 1 / 2, 1 / 8
#: A step gives up after so many single columns have failed, or so many products.
PATIENCE = {1: 5, 2: 2, 3: 2}
#: The whole search gives up after so many failures, and one more for each column that it has.
MAX_FAILURES = 14
#: A column stays while its p-value is below this share of alpha. Otherwise weak ones churn.
STAY_SHARE = 1 / 5
#: A term may be swapped for columns of whose variance it leaves less than this.
COPY_LEFT = 0.75
MAX_SCREENED, MAX_RESAMPLES = 256, 2**17


class Search:
    """Its terms are columns, and products that show the test where to look."""

    def __init__(
        self,
        columns: Sequence[Table],
        sample: Sample,
        alpha: float,
        limit: int,
        options: Options,
        pool: Workers,
    ) -> None:
        self.columns, self.sample, self.options = columns, sample, options
        self.alpha, self.limit, self.pool = alpha, limit, pool
        given = sample.others.get("given")
        self.given = [given.only(column) for column in given.columns] if given else []
        self.model = WorkingModel(columns, sample, self.given, np.random.default_rng(options.seed))
        self.terms: list[Term] = []
        self.tried: set[Term] = set()
        self.ousted: set[Term] = set()
        #: Why some columns could not be tested, as when the rows are too few to adjust for more.
        self.obstacles: list[str] = []
        self._pvalues: dict[tuple[int, frozenset[Term]], float] = {}
        self._test_options = Options(
            groups=sample.others.get("groups"),
            nan_policy="keep",  # the gaps are filled, but their indicators may repeat
            rng=options.seed,
            workers=options.workers,
            progress=False,
            models=Models(sample.n),
        )
        self._failures = 0
        self._latest: dict[int, float] = {}

    def run(self) -> dict[int, float]:
        """The selected columns, each with its p-value given the others."""
        grown = None
        while grown != self.terms:  # no term is tried twice, so this ends
            self._grow()
            grown = self.terms
            self._prune()
            self._swap()
        return {j: self._pvalue(j, self.terms) for j in sorted(columns_of(self.terms))}

    def _grow(self) -> None:
        while (size := len(columns_of(self.terms))) < self.limit:
            allowed = max(MAX_FAILURES + size - self._failures, 0)
            for proposal in islice(self._candidates(self.model.fit(self.terms)), allowed):
                self.tried.add(proposal.term)
                if self._admits(proposal, self.terms):
                    self.terms = [*self.terms, proposal.term]
                    break
                self._failures += 1
            else:
                return

    def _prune(self) -> None:
        """A column goes if later ones have made it redundant."""
        before = None
        while before != self.terms:
            before = self.terms
            threshold = max(self._threshold(len(columns_of(before))), STAY_SHARE * self.alpha)
            for j in columns_of(before):
                if self._pvalue(j, self.terms, threshold) > threshold:
                    self.terms = _without(j, self.terms)

    def _swap(self) -> None:
        """A noisy copy may have come first by chance. With the rest in place, the original wins."""
        for term in list(self.terms):
            rest = [other for other in self.terms if other != term]
            if set(term.columns) <= set(columns_of(rest)):
                continue
            alike = self.model.explained(self.model.fit([term]), COPY_LEFT) | {*columns_of(rest)}
            best = self._proposals(self.model.fit(rest), len(term.columns))
            own = Proposal(0, term)
            best_alike = next((p for p in best if alike.issuperset(p.term.columns)), own)
            rival = best_alike.term
            is_open = rival.columns != term.columns and rival not in self.ousted
            # The model may merely be blind to the first term's part, so the test has a say.
            if is_open and self._admits(best_alike, rest) and not self._admits(own, [*rest, rival]):
                self.terms = [*rest, rival]
                self.tried.add(rival)
                self.ousted.add(term)

    def _candidates(self, fit: Fit) -> Iterator[Proposal]:
        selected = set(fit.columns)
        repeated = self.model.explained(fit, MIN_LEFT, MAX_CONTRASTS) - selected
        has_room = sum(bool(term.features) for term in self.terms) < len(selected)

        def is_new(term: Term) -> bool:
            if term in self.tried or repeated.intersection(term.columns):
                return False
            is_inside = selected.issuperset(term.columns)
            return not is_inside or (has_room and bool(term.features))

        for orders in ([1, 2], [3]):
            found: list[Proposal] = []
            for order in orders:
                ranked = (p for p in self._proposals(fit, order) if is_new(p.term))
                found += islice(ranked, PATIENCE[order])
            yield from sorted(found, reverse=True)
        yield from (
            Proposal(0, term) for term in islice(filter(is_new, self._screened(fit)), PATIENCE[1])
        )

    def _proposals(self, fit: Fit, order: int) -> Iterator[Proposal]:
        """Joint terms are so many that their score tests must pay for the choice among them."""
        found = proposals(self.model, fit, order)
        return (p for p in found if order == 1 or self._is_clear(p, len(fit.columns)))

    def _screened(self, fit: Fit) -> Iterator[Term]:
        """Columns related to the residual in any way, even one too fine for the working model."""
        terms = [proposal.term for proposal in islice(self._proposals(fit, 1), MAX_SCREENED)]
        x = _joined(t.only(t.columns[0]).take(self.model.rows) for t in self._tables(terms))
        residual = Table((Column(""),), fit.means[:, :1])
        options = Options(
            nan_policy="omit", rng=self.options.seed, workers=self.options.workers, progress=False
        )
        pairs, report = run_screen(plan_screen(x, residual, "holm", options))
        return (terms[pairs[k][0]] for k in np.flatnonzero(report["pvalue_adjusted"] <= 0.5))

    def _admits(self, proposal: Proposal, terms: list[Term]) -> bool:
        """Whether y depends on each column that the term adds, given all the others."""
        selected, term = columns_of(terms), proposal.term
        threshold = self._threshold(len(selected) + 1)
        # Few rows cannot give the test a p-value that pays for a choice among thousands, so the
        # score test may pay instead. A first column has an exact test, and must pass that.
        if (selected or len(term.columns) > 1) and self._is_clear(proposal, len(selected)):
            threshold = max(threshold, STAY_SHARE * self.alpha)
        new = [j for j in term.columns if j not in selected]
        return len(selected) + len(new) <= self.limit and all(
            self._pvalue(j, [*terms, term], threshold, 1.0) <= threshold for j in new
        )

    def _is_clear(self, proposal: Proposal, size: int) -> bool:
        return proposal.pvalue <= JOINT_SHARE * self.alpha * (size + 1)

    def _threshold(self, size: int) -> float:
        """Bonferroni's for the first column; it then rises, at half Benjamini-Hochberg's rate."""
        return SINGLE_SHARE * self.alpha * (size + 1) / 2 / len(self.columns)

    def _pvalue(
        self, j: int, terms: list[Term], threshold: float = 1.0, untestable: float | None = None
    ) -> float:
        """Of the hypothesis that y is independent of column j, given the terms' other columns."""
        others = [Term((k,)) for k in sorted(columns_of(terms)) if k != j]
        products = [term for term in terms if term.features]
        if (key := (j, frozenset(others + products))) not in self._pvalues:
            x = self._tables([Term((j,)), *(term for term in products if j in term.columns)])
            z = self.given + self._tables(others + [t for t in products if j not in t.columns])
            try:
                self._latest[j] = self._pvalues[key] = self._test(x, z, threshold)
            except ValueError as error:
                self.obstacles.append(str(error))
                return untestable or self._latest[j]
        return self._pvalues[key]

    def _test(self, x: list[Table], given: list[Table], threshold: float) -> float:
        z = _joined(given) if given else None

        def pvalue(n_resamples: int | None) -> float:
            options = replace(self._test_options, given=z, n_resamples=n_resamples)
            with study_of(_joined(x), self.sample.y, options, streams=True) as study:
                return 1.0 if study.is_empty else previewed(study)[1].value

        # The usual resamples cannot reach a threshold so small, and the tail bound is cautious.
        (found,), needed = self.pool.map(pvalue, [None]), int(2 / threshold)  # a step of the bar
        is_unresolved = threshold < found <= 2 / STAGES[-1][0] and needed <= MAX_RESAMPLES
        return pvalue(needed) if is_unresolved else found

    def _tables(self, terms: list[Term]) -> list[Table]:
        return [
            Table((Column("product", named=False),), self.model.product(term)[:, None])
            if term.features
            else self.columns[term.columns[0]]
            for term in terms
        ]


def _without(j: int, terms: list[Term]) -> list[Term]:
    """Its partners in joint terms stay, to stand or fall by their own tests."""
    kept = [term for term in terms if j not in term.columns]
    return kept + [Term((k,)) for k in columns_of(terms) if k not in (j, *columns_of(kept))]


def _joined(tables: Iterable[Table]) -> Table:
    vectors = [(column, table.values(column)) for table in tables for column in table.columns]
    columns = tuple(replace(column, position=j) for j, (column, _) in enumerate(vectors))
    return Table(columns, {j: values for j, (_, values) in enumerate(vectors)})
