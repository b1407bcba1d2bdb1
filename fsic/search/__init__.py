"""Searches among more kernels than every resample could afford.

Their number grows with the rows or the columns, so each is computed for the data alone, and is
resampled only if it finds something. They take a fixed share of α from the statistic T.
"""
