"""`fsic.select` as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np

from fsic.analyses.selection.select import select
from fsic.read.series import FRAME_LIBRARIES, library_of
from fsic.runtime.arrays import Mask, Seed
from fsic.runtime.checks import needs_extra

with needs_extra("sklearn", "fsic.sklearn"):
    from joblib import effective_n_jobs
    from sklearn.base import BaseEstimator
    from sklearn.feature_selection import SelectorMixin
    from sklearn.utils import Tags
    from sklearn.utils.validation import check_is_fitted, validate_data

__all__ = ["Selector"]


class Selector(SelectorMixin, BaseEstimator):
    """Keep the columns that y depends on, given each other.

    It takes data frames with categories, dates and missing values, so it can come before the
    encoder and the imputer in a pipeline.

    Parameters
    ----------
    alpha, max_columns
        As for `fsic.select`.
    random_state
        A seed or a NumPy generator, for repeatable results.
    n_jobs
        The number of threads, as scikit-learn counts them: None is one, and -1 is one per core.

    Attributes
    ----------
    support_, pvalues_
        For each column: whether it was selected, and its p-value as in `fsic.Selection`.
    n_features_in_, feature_names_in_
        The number of columns seen in ``fit``, and their names if they had any.

    Examples
    --------
    >>> import fsic
    >>> survey = fsic.datasets.anes96()
    >>> selector = fsic.sklearn.Selector(max_columns=1, random_state=0)
    >>> selector.fit(survey.drop(columns="vote"), survey.vote).get_feature_names_out()
    array(['PID'], dtype=object)
    """

    def __init__(
        self,
        *,
        alpha: float = 0.05,
        max_columns: int | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha, self.max_columns = alpha, max_columns
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the columns. ``groups`` has each row's subject, for repeated measures."""
        if library_of(X) in FRAME_LIBRARIES:  # an array would lose the columns' types
            validate_data(self, X, y, skip_check_array=True)
        else:
            checks = {"ensure_all_finite": "allow-nan", "ensure_min_samples": 4}
            X, y = validate_data(self, X, y, multi_output=True, **checks)
        found = select(
            X,
            y,
            alpha=self.alpha,
            max_columns=self.max_columns,
            groups=groups,
            rng=self.random_state,
            workers=effective_n_jobs(self.n_jobs),
            progress=False,
        )
        self.support_, self.pvalues_ = found.support, found.pvalues
        return self

    def transform(self, X: Any) -> Any:
        """The selected columns. A Polars frame stays one, since an array would lose its types."""
        if library_of(X) != "polars":
            return super().transform(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return X[:, self.get_support(indices=True)]

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.array(self.support_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
