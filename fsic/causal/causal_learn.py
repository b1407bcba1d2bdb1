"""The test as causal-learn calls it."""

from collections.abc import Iterable
from typing import Any

from causallearn.utils.cit import CIT_Base

from fsic.analyses.conditional import ConditionalTests


class CausalLearnTest(CIT_Base):
    def __init__(self, data: Any, cache_path: str | None = None, **options: Any) -> None:
        super().__init__(data, cache_path)
        self._tests = ConditionalTests(data, **options)
        self.check_cache_method_consistent("fsic", repr(sorted(options.items())))

    def __call__(self, X: int, Y: int, condition_set: Iterable[int] | None = None) -> float:
        (x,), (y,), given, key = self.get_formatted_XYZ_and_cachekey(X, Y, condition_set)
        if key not in self.pvalue_cache:
            self.pvalue_cache[key] = self._tests.pvalue(x, y, given)
        return float(self.pvalue_cache[key])
