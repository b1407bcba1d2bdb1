"""After the p-value: what the test saw, where, and the locations that show it.

A result's ``finding`` keeps its rows in bins (``kept``, ``binned``, ``observations``). From those,
``description`` works out the columns (``relevance``), the effect size (``effect``) and the regions
(``boxes``, ``region``). The locations come from ``dependence``, by way of ``tuning``.
"""
