"""Finding one's way among a screen's pairs: a search, a ranked list, and a window on the matrix."""

from typing import Any

import numpy as np
from matplotlib.colors import to_hex

from fsic.plots.screen import Pairs
from fsic.plots.text import numbered, shortened
from fsic.widgets.colours import Scale
from fsic.widgets.controls import Control, button, control, slider, text

#: The matrix shows so many columns at a time, and the list so many pairs.
WINDOW, PAGE = 30, 50
LABEL_CHARACTERS = 20
UNTESTED = (0.5, 0.5, 0.5, 0.25)
AXES = ("rows", "columns")


class Finder:
    def __init__(
        self, names: dict[int, str], pairs: list[tuple[int, int]], report: dict[str, Any]
    ) -> None:
        keys, self._report = sorted(names), report
        x, y = np.searchsorted(keys, pairs).T
        found = (
            report[name] for name in ("effect_size", "pvalue_adjusted", "missed_by_correlation")
        )
        self._pairs = Pairs.of(numbered(names[key] for key in keys), x, y, *found)
        self._labels = shortened(self._pairs.names, LABEL_CHARACTERS)
        self._open: int | None = None
        self.search("")

    def search(self, query: str) -> None:
        """Keep the pairs that have every term in a name, and put whole names first."""
        pairs, names = self._pairs, np.array([name.casefold() for name in self._pairs.names])
        whole = query.casefold()
        terms = [whole] if whole in names else [term.strip() for term in whole.split(",")]
        is_kept, exact = np.ones(len(pairs.x), dtype=bool), np.zeros(len(pairs.x))
        for term in filter(None, terms):
            has, equals = np.char.find(names, term) >= 0, names == term
            is_kept &= has[pairs.x] | has[pairs.y]
            exact += equals[pairs.x] | equals[pairs.y]
        kept = np.flatnonzero(is_kept)
        self.query, self._listed = query, kept[np.argsort(-exact[kept], kind="stable")]
        self._axes, self._corner, self._page = pairs.axes(self._listed), [0, 0], 0

    def open(self, row: int) -> None:
        """Mark a pair, and bring it into the window and the list."""
        self._open, both = row, [self._pairs.x[row], self._pairs.y[row]]
        if not np.isin(both, np.concatenate(self._axes)).all():
            self.search("")
        for place in np.flatnonzero(self._listed == row):
            self._page = int(place) // PAGE
        if row not in self._pairs.matrix(*self._window()).pairs:
            for k, (axis, column) in enumerate(zip(self._axes, both, strict=True)):
                self._scroll(k, int(np.argmax(axis == column)) - WINDOW // 2)

    def move(self, name: str, value: Any) -> bool:
        """Answer a control, if it is one of the finder's own."""
        if name == "pan":
            for k, step in enumerate(value):
                self._scroll(k, self._corner[k] + step)
        elif name in AXES:
            self._scroll(AXES.index(name), value)
        elif name in ("previous", "next"):
            last = max(len(self._listed) - 1, 0) // PAGE
            self._page = int(np.clip(self._page + (1 if name == "next" else -1), 0, last))
        else:
            return False
        return True

    def title(self, row: int) -> str:
        pairs = self._pairs
        return f"{pairs.names[pairs.x[row]]} against {pairs.names[pairs.y[row]]}"

    def matrix(self) -> dict[str, Any]:
        rows, columns = self._window()
        matrix, scale = self._pairs.matrix(rows, columns), Scale(0, 1)
        colours = scale.colours(np.nan_to_num(matrix.effects))
        colours[np.isnan(matrix.effects)] = UNTESTED

        def cell(i: int, j: int) -> dict[str, Any] | None:
            if (row := int(matrix.pairs[i, j])) < 0:
                return None
            return {
                "pair": row,
                "colour": to_hex(colours[i, j], keep_alpha=True),
                "text": f"{self.title(row)}: {self._values(row)}",
                "missed": bool(matrix.missed[i, j]),
            }

        def axis(shown: Any, is_down: bool) -> dict[str, Any]:
            places = (np.arange(len(shown)) + 0.5) / len(shown)
            ticks = [
                (1 - place if is_down else place, self._labels[j], self._pairs.names[j])
                for place, j in zip(places.tolist(), shown, strict=True)
            ]
            return {"title": "", "ticks": ticks, "slots": len(shown)}

        return {
            "frame": {"x": axis(columns, is_down=False), "y": axis(rows, is_down=True)},
            "legend": scale.legend("Effect size of the pairs found. A dot: correlation misses it."),
            "cells": [[cell(i, j) for j in range(len(columns))] for i in range(len(rows))],
            "open": self._open,
        }

    def controls(self) -> list[Control]:
        hint, listed, first = "A name, or two with a comma", self._listed, self._page * PAGE
        found = [control("search", "search", label="Search", value=self.query, hint=hint)]
        for name, axis, start in zip(AXES, self._axes, self._corner, strict=True):
            if len(axis) > WINDOW:
                span, shown = (0, len(axis) - WINDOW, 1), f"{start + 1:,}–{start + WINDOW:,}"
                found.append(slider(name, name.title(), start, shown, span))
        summary = f"{self._pairs.is_found[listed].sum():,} findings in {len(listed):,} pairs"
        summary += f" that match “{self.query}”." if self.query else "."
        if (count := len(self._axes[0])) > WINDOW:
            summary += f" The matrix shows {WINDOW} of their {count:,} columns at a time."
        page = listed[first : first + PAGE].tolist()
        items = [(row, self.title(row), self._values(row, is_brief=True)) for row in page]
        found += [text("summary", summary), control("list", "pair", items=items, value=self._open)]
        if len(listed) > PAGE:
            previous = button("previous", "Previous", disabled=not first)
            following = button("next", "Next", disabled=first + PAGE >= len(listed))
            found.append(control("buttons", "pager", buttons=[previous, following]))
        return found

    def _values(self, row: int, is_brief: bool = False) -> str:
        effect, pvalue = (self._report[name][row] for name in ("effect_size", "pvalue_adjusted"))
        if np.isnan(pvalue):
            return "not tested" if is_brief else f"not tested, as {self._report['note'][row]}"
        size = f"{effect:.2f}" if self._pairs.is_found[row] else "none found"
        if is_brief:
            return f"{size} · p = {pvalue:.2g}"
        size = f"effect size {size}" if self._pairs.is_found[row] else size
        return f"{size}, adjusted p = {pvalue:.2g}, {self._report['n'][row]:,} rows"

    def _window(self) -> list[Any]:
        return [axis[j : j + WINDOW] for axis, j in zip(self._axes, self._corner, strict=True)]

    def _scroll(self, k: int, start: int) -> None:
        self._corner[k] = max(0, min(int(start), len(self._axes[k]) - WINDOW))
