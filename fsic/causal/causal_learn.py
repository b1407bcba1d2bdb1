"""The test as causal-learn calls it."""

import pickle
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

from causallearn.utils.cit import CIT_Base

from fsic.analyses.conditional import ConditionalTests


class CausalLearnTest(CIT_Base):
    def __init__(self, data: Any, cache_path: str | None = None, **options: Any) -> None:
        super().__init__(data, cache_path)
        self._tests = ConditionalTests(data, **options)
        # causal-learn checks neither the test behind a cache file, nor more than a table's corners.
        facts = pickle.dumps((data, sorted(options.items()))) if cache_path else b""
        self._prefix = f"fsic {blake2b(facts, digest_size=8).hexdigest()} "
        self.check_cache_method_consistent("fsic", self._prefix)

    def __call__(self, X: int, Y: int, condition_set: Iterable[int] | None = None) -> float:
        (x,), (y,), given, key = self.get_formatted_XYZ_and_cachekey(X, Y, condition_set)
        if (key := self._prefix + key) not in self.pvalue_cache:
            self.pvalue_cache[key] = self._tests.pvalue(x, y, given)
        return float(self.pvalue_cache[key])
