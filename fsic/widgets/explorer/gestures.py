"""What each gesture from the browser does to a session and its view."""

from fsic.widgets.explorer import edits
from fsic.widgets.explorer.climb import STEPS
from fsic.widgets.explorer.panel import PICKERS, WIDTHS
from fsic.widgets.explorer.session import Session
from fsic.widgets.explorer.state import MAX_LOCATIONS
from fsic.widgets.explorer.surfaces import View
from fsic.widgets.page import Gesture


def applied(gesture: Gesture, session: Session, view: View) -> View:
    """Carry out a gesture, and return the view that follows."""
    kind, name, value = gesture["type"], gesture.get("name", ""), gesture.get("value", 0)
    was_climbing = session.is_climbing
    if kind != "step":
        session.stop()
    training, state = session.training, session.state
    index = min(gesture.get("index", view.selected), len(state) - 1)
    match name or kind:
        case "step":
            session.step()
        case "drag":
            session.state = edits.dropped(training, state, index, gesture["x"], gesture["y"])
        case "drop":
            session.commit(edits.dropped(training, state, index, gesture["x"], gesture["y"]))
        case "add" if len(state) < MAX_LOCATIONS:
            state, index = state.copying(index), len(state)
            session.commit(edits.dropped(training, state, index, gesture["x"], gesture["y"]))
        case "delete" if len(state) > 1:
            session.commit(state.without(index))
        case "count":
            session.commit(edits.counted(training, state, int(value), index))
        case "width_x" | "width_y":
            session.commit(edits.widened(training, state, WIDTHS.index(name), value))
        case "gamma":
            session.regularise(10.0**value)
        case "across" | "up":
            session.show(PICKERS.index(name), value)
        case "kernel":
            session.toggle(value)
        case "held":
            session.hold({*state.held} ^ {value})
        case "optimise" if not was_climbing:
            session.start_climb(STEPS)
        case "undo":
            session.undo()
        case "reset":
            session.commit(session.start)
        case "surface" | "sliced":
            view = view._replace(**{name: value})
    return view._replace(selected=index)
