"""What the browser would send to a widget, and what it would draw."""

import numpy as np


def gesture(widget, kind, **details):
    widget._receive(None, {"type": kind, "id": 0, **details}, None)


def put(widget, name, value):
    gesture(widget, "set", name=name, value=value)


def press(widget, name, value=None):
    gesture(widget, "press", name=name, value=value)


def panel(widget, name):
    (control,) = (c for c in (*widget._panel, *widget._finder) if c["name"] == name)
    return control


def dots(widget):
    return np.frombuffer(widget._dots, "<f4").reshape(-1, 2)


def colour_at(widget, x, y):
    """From -1, for full blue, to 1, for full red."""
    image = widget._image
    pixels = np.frombuffer(image["pixels"], np.uint8).reshape(image["height"], -1, 4) / 255
    red, _, blue, alpha = pixels[int((1 - y) * image["height"]), int(x * image["width"])]
    return np.sign(red - blue) * alpha
