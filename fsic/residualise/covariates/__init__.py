"""Covariates that are held fixed, by a regression of every feature of x and y on them.

``model`` chooses one side's terms on a sample of the rows, and ``features`` makes that side's
features. ``pair`` joins two sides, ``adjustment`` fits the last regression to all the rows, and
``held`` offers it to the engine. Arrays here are functions × rows, in single precision.
"""
