"""The test given covariates, for libraries that search for a causal graph."""

from fsic.causal.pgmpy import PgmpyTest
from fsic.runtime.checks import needs_extra

__all__ = ["PgmpyTest", "register"]


def register() -> None:
    """Let causal-learn's ``pc`` and ``fci`` take ``"fsic"`` as their test.

    They pass on these options of `fsic.nfsic_test`: ``nan_policy``, ``groups``, ``n_resamples``,
    ``workers`` and ``rng``, which is 0 by default so that a search can be repeated. Categories
    go in as text, in an array of objects.

    Examples
    --------
    >>> import numpy as np, fsic
    >>> from causallearn.search.ConstraintBased.PC import pc
    >>> a, e, u = np.random.default_rng(0).normal(size=(3, 500))
    >>> b = np.abs(a) + e / 2
    >>> fsic.causal.register()
    >>> data = np.column_stack([a, b, np.sin(2 * b) + u / 2])
    >>> found = pc(data, 0.01, "fsic", show_progress=False)
    >>> [str(edge) for edge in found.G.get_graph_edges()]
    ['X1 --- X2', 'X2 --- X3']
    """
    with needs_extra("causal", "fsic.causal.register"):
        from causallearn.utils.cit import register_ci_test

    from fsic.causal.causal_learn import CausalLearnTest

    register_ci_test("fsic", CausalLearnTest)
