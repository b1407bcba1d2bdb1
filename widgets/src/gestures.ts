import { ARROWS, clamp } from "./dom";
import type { Axis, Box, Frame, Gesture, Point } from "./types";

export interface Scene {
  box(): Box;
  frame(): Frame | null;
  handle(index: number): Point | undefined;
  act(gesture: Gesture): void;
}

/** A press that slips by fewer pixels than these is no drag. */
const SLIP = { mouse: 4, touch: 10 };
const DOUBLE_TAP = { ms: 400, pixels: 24 };

function handleOf(event: Event): [SVGElement, number] | [] {
  const element = (event.target as Element).closest<SVGElement>(".fsic-handle");
  return element ? [element, Number(element.dataset.index)] : [];
}

function apart(a: MouseEvent, b: MouseEvent): number {
  return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
}

export function isSlip(press: PointerEvent, now: PointerEvent): boolean {
  return apart(press, now) < (press.pointerType === "touch" ? SLIP.touch : SLIP.mouse);
}

function stepped(axis: Axis, place: number, steps: number): number {
  return clamp(place + steps / (axis.slots || 100));
}

/** Turns pointer and keyboard events on the overlay into gestures. */
export function listen(overlay: SVGElement, scene: Scene): void {
  let drag: { index: number; press: PointerEvent; offset: Point; last?: Point } | null = null;
  let [isTouch, lastTap] = [false, null as PointerEvent | null];

  function placeOf(event: MouseEvent): Point {
    const [page, box] = [overlay.getBoundingClientRect(), scene.box()];
    return {
      x: (event.clientX - page.left - box.left) / box.width,
      y: 1 - (event.clientY - page.top - box.top) / box.height,
    };
  }

  function addOrDelete(event: MouseEvent): void {
    const [[element, index], { x, y }] = [handleOf(event), placeOf(event)];
    if (element) scene.act({ type: "delete", index });
    else if (x === clamp(x) && y === clamp(y)) scene.act({ type: "add", x, y });
  }

  overlay.addEventListener("pointerdown", (event) => {
    isTouch = event.pointerType === "touch";
    const [element, index = -1] = handleOf(event);
    const [handle, pointer] = [scene.handle(index), placeOf(event)];
    if (!element || !handle || event.button !== 0 || drag) return;
    element.setPointerCapture(event.pointerId);
    element.focus({ preventScroll: true });
    drag = { index, press: event, offset: { x: handle.x - pointer.x, y: handle.y - pointer.y } };
  });
  overlay.addEventListener("pointermove", (event) => {
    if (drag?.press.pointerId !== event.pointerId) return;
    if (!drag.last && isSlip(drag.press, event)) return;
    const { x, y } = placeOf(event);
    drag.last = { x: clamp(x + drag.offset.x), y: clamp(y + drag.offset.y) };
    scene.act({ type: "drag", index: drag.index, ...drag.last, passing: true });
  });
  overlay.addEventListener("lostpointercapture", (event) => {
    if (drag?.press.pointerId !== event.pointerId) return;
    if (drag.last) scene.act({ type: "drop", index: drag.index, ...drag.last });
    drag = null;
  });
  // The notebook would take the focus for its cell, and a finger would scroll the page.
  for (const type of ["mousedown", "touchstart"]) {
    const keep = (event: Event) => handleOf(event).length && event.preventDefault();
    overlay.addEventListener(type, keep, { passive: false });
  }
  overlay.addEventListener("focusin", (event) => {
    const [element, index] = handleOf(event);
    if (element) scene.act({ type: "select", index });
  });
  // Only some browsers make a double click of two taps.
  overlay.addEventListener("dblclick", (event) => isTouch || addOrDelete(event));
  overlay.addEventListener("pointerup", (event) => {
    const first = lastTap;
    lastTap = isTouch && !drag?.last ? event : null;
    if (!first || !lastTap || event.timeStamp - first.timeStamp > DOUBLE_TAP.ms) return;
    if (apart(first, event) > DOUBLE_TAP.pixels) return;
    lastTap = null;
    addOrDelete(event);
  });
  overlay.addEventListener("keydown", (event) => {
    const [, index = -1] = handleOf(event);
    const [handle, arrow, frame] = [scene.handle(index), ARROWS[event.key], scene.frame()];
    if (handle && arrow && frame) {
      const size = event.shiftKey ? 5 : 1;
      const x = stepped(frame.x, handle.x, size * arrow[0]);
      const y = stepped(frame.y, handle.y, size * arrow[1]);
      scene.act({ type: "drop", index, x, y, passing: event.repeat });
    } else if (handle && (event.key === "Delete" || event.key === "Backspace")) {
      scene.act({ type: "delete", index });
    } else return;
    event.preventDefault();
    event.stopPropagation();
  });
}
