"""What the widgets share: one page in the browser, and a still picture for saved notebooks.

The page only draws. Every number, word and colour comes from Python. It holds no other widget,
so it runs wherever anywidget does.
"""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any, TypeAlias

import anywidget
import traitlets
from IPython.display import display, update_display

from fsic.widgets.pictures import address

STATIC = Path(__file__).parent / "static"
#: Where JupyterLab has no widget to show, it shows an error, just above the still picture.
NO_ERROR = ".jp-OutputArea-child:has(+ * .fsic-still):not(:has(.fsic-page)) { display: none }"

Gesture: TypeAlias = dict[str, Any]
#: Pictures, as PNG, and paragraphs.
Still: TypeAlias = Sequence[bytes | str]


class Page(anywidget.AnyWidget):
    """``widgets/src/types.ts`` describes each trait, and the gestures."""

    _esm = (STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (STATIC / "widget.css").read_text(encoding="utf-8")

    _token = traitlets.Unicode().tag(sync=True)
    _edition = traitlets.Int().tag(sync=True)
    _matrix = traitlets.Any().tag(sync=True)
    _finder = traitlets.Any(()).tag(sync=True)
    _header = traitlets.Any(()).tag(sync=True)
    _alert = traitlets.Unicode().tag(sync=True)
    _frame = traitlets.Any().tag(sync=True)
    _legend = traitlets.Any().tag(sync=True)
    _image = traitlets.Any().tag(sync=True)
    _dots = traitlets.Bytes().tag(sync=True)
    _weights = traitlets.Bytes().tag(sync=True)
    _marks = traitlets.Any().tag(sync=True)
    _readout = traitlets.Any().tag(sync=True)
    _panel = traitlets.Any(()).tag(sync=True)
    _footer = traitlets.Any().tag(sync=True)

    #: The page that this one is drawn on, if not its own.
    _host: "Page | None" = None
    _is_displayed = _is_busy = _is_behind = False

    def __init__(self) -> None:
        if self._host is None:  # marimo lets no widget open in answer to a gesture
            super().__init__()
            self._token = self.model_id
            self.on_msg(self._receive)

    def _act(self, gesture: Gesture) -> None:
        raise NotImplementedError

    def _still(self) -> Still:
        """What the page shows now, for a reader without a kernel."""
        raise NotImplementedError

    def _publish(self, **parts: Any) -> None:
        """Set traits, which are named without their underscores."""
        with self.hold_sync():
            for name, value in parts.items():
                setattr(self, f"_{name}", value)
        self._is_behind = True
        if not self._is_busy:  # or else the slower work waits until the gestures pause
            self._rest()

    def _rest(self) -> None:
        self._is_behind = False
        if self._is_displayed:
            self._edition += 1
            update_display(self._still_output(), raw=True, display_id=self._token)

    def _receive(self, _: object, gesture: Gesture, __: object) -> None:
        self._is_busy, answer = True, {"done": gesture["id"]}
        try:
            if gesture["type"] != "rest":
                self._alert = ""
                self._act(gesture)
            elif gesture.get("name") == "still":
                answer["still"] = self._still_output()
            elif self._is_behind:
                self._rest()
        except ValueError as error:
            self._alert, self._is_behind = str(error), True
        finally:
            self._is_busy = False
            self.send(answer)  # the browser sends its next one only after this

    def _ipython_display_(self) -> None:
        """The widget, and then the still picture, which the widget hides for as long as it shows.

        They are two outputs because a notebook would rebuild the widget at each new picture.
        """
        page = self._host or self
        data, metadata = page._repr_mimebundle_()
        display(data | {"text/plain": f"fsic {type(page).__name__}"}, metadata=metadata, raw=True)
        display(page._still_output(), raw=True, display_id=page._token)
        page._is_displayed = True

    def _still_output(self) -> dict[str, str]:
        parts = [part for part in (*self._still(), self._alert) if part]
        body = "".join(
            f"<p>{escape(part)}</p>"
            if isinstance(part, str)
            else f'<img src="{address(part)}" alt="A plot" style="max-width: 100%">'
            for part in parts
        )
        pictures = [b64encode(part).decode() for part in parts if isinstance(part, bytes)]
        return {
            **({"image/png": pictures[0]} if pictures else {}),  # for exports that take no HTML
            "text/plain": "\n".join(part for part in parts if isinstance(part, str)),
            "text/html": (
                f'<div class="fsic-still fsic-still-{self._token}" data-edition="{self._edition}">'
                f"<style>{NO_ERROR}</style>{body}<p><em>This is a picture of a widget, as it was "
                "last seen. Run the cell to use it.</em></p></div>"
            ),
        }
