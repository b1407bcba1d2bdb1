"""Corrections for multiple testing."""

import numpy as np

from fsic.runtime.arrays import Floats

#: Those of R's ``p.adjust``, and how a sentence names them.
ADJUSTMENTS = {
    "bh": "Benjamini and Hochberg's",
    "fdr": "Benjamini and Hochberg's",
    "by": "Benjamini and Yekutieli's",
    "holm": "Holm's",
    "hochberg": "Hochberg's",
    "hommel": "Hommel's",
    "bonferroni": "Bonferroni's",
    "none": "no",
}


def adjusted(pvalues: Floats, method: str) -> Floats:
    """NaN stays NaN and counts as no test."""
    from scipy.stats import false_discovery_control

    result, order = pvalues.copy(), np.argsort(pvalues)[: np.count_nonzero(~np.isnan(pvalues))]
    ordered, remaining = pvalues[order], np.arange(len(order), 0, -1)
    match method:
        case "bh" | "fdr" | "by":
            ordered = false_discovery_control(ordered, method="by" if method == "by" else "bh")
        case "holm":
            ordered = np.maximum.accumulate(ordered * remaining)
        case "hochberg":
            ordered = np.minimum.accumulate((ordered * remaining)[::-1])[::-1]
        case "hommel" if len(order):
            ordered = _hommel(ordered)
        case "bonferroni":
            ordered = ordered * len(order)
    result[order] = np.minimum(ordered, 1)
    return result


def _hommel(ordered: Floats) -> Floats:
    """Closed testing by Simes' test. Only the p-values' convex hull counts, which saves time."""
    from scipy.optimize import isotonic_regression

    m = len(ordered)
    # Simes' p-value of the i largest is i times the least slope from (m - i, 0) to any (j, p_j).
    slopes = np.full(m, np.inf)
    for j in isotonic_regression(np.diff(ordered, prepend=0)).blocks[1:]:
        slopes[:j] = np.minimum(slopes[:j], ordered[j - 1] / np.arange(j, 0, -1))
    # The least α at which every set of more than i hypotheses is rejected, for i from 0 to m.
    levels = np.append(np.maximum.accumulate(slopes * np.arange(m, 0, -1))[::-1], 0)
    # The answer is the least over i of max(i p, levels[i]), which is where those two cross.
    crossing = 1 + np.searchsorted(-levels[1:] / np.arange(1, m + 1), -ordered)
    return np.minimum(crossing * ordered, levels[crossing - 1])
