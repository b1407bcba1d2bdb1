"""The multiscale statistic: NFSIC² for many views of x against many views of y, combined.

Each side:  margins -> codes -> bases -> sources -> banks -> side -> views -> spread
Both sides: prior -> members -> evidence -> scan -> lead
"""
