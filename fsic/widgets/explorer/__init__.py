"""The explorer: its rows, its state and what edits it, its tests, and how it is drawn."""

from fsic.widgets.explorer.widget import Explorer, Inset

__all__ = ["Explorer", "Inset"]
