"""Notebook widgets: tune test locations, compare samples, browse a screen, play with problems."""

from fsic.runtime.checks import needs_extra

with needs_extra("widgets", "fsic.widgets"):
    from fsic.widgets.explorer import Explorer
    from fsic.widgets.playground import Playground
    from fsic.widgets.screen import ScreenExplorer
    from fsic.widgets.two_sample import TwoSampleExplorer

__all__ = ["Explorer", "Playground", "ScreenExplorer", "TwoSampleExplorer"]
