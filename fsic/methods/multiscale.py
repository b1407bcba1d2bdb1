"""The default test, on data that are held whole or visited in parts."""

from typing import Any

from fsic.methods.options import Settings
from fsic.methods.result import Result
from fsic.methods.study import Outcome, Study, prepare
from fsic.multiscale.lead import Lead, find_lead
from fsic.multiscale.scan import Scan
from fsic.nulls.designs import Design
from fsic.nulls.pvalue import PValue
from fsic.runtime.workers import Workers
from fsic.streaming.multiscale import streamed_test
from fsic.streaming.parts import parts_of
from fsic.streaming.survey import survey
from fsic.tuning.finding import Finding, template_of

METHOD = "Multiscale NFSIC test of independence"


def multiscale_test(x: Any, y: Any, count: int, kernel: str, settings: Settings) -> Result:
    """``count`` and ``kernel`` are for the locations that describe the result."""

    def result(study: Study, pvalue: PValue, lead: Lead, lag: int = 0) -> Result:
        finding = Finding(lead, template_of(study.given), count, kernel)
        return study.result(METHOD, Outcome(lead.statistic, pvalue, lag, finding))

    workers = Workers(settings.workers, settings.progress)
    if settings.is_free and (parts := parts_of(x, y, settings.nan_policy, workers)):
        with workers:
            found = survey(parts, settings.seed)
            study = Study.of(found.paired, Design(found.n), settings)
            if study.is_empty:
                return study.result(METHOD, Outcome())
            tested = streamed_test(parts, found, study.sample, study.n_resamples, study.seed)
            return result(study, *tested)
    with prepare(x, y, settings) as study:
        if study.is_empty:
            return study.result(METHOD, Outcome())
        scan = Scan.of(study.sample, study.design, study.rng, study.workers)
        pvalue, seen = scan.test(study.rng, study.workers, study.n_resamples)
        return result(study, pvalue, find_lead(scan, seen, study.sample, study.rng), seen.lag)
