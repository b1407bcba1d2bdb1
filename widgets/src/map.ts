import { drawAxes } from "./axes";
import { html, set, svg } from "./dom";
import { listen } from "./gestures";
import { drawHandles, drawTrails } from "./handles";
import { drawLegend, drawReadout } from "./legend";
import { paint } from "./surface";
import type { Box, Gesture, Link, Point } from "./types";

const STEP_MS = 25;

/** The explorer's map: the surface at the back, then the rows, then the locations. */
export function showMap(root: HTMLElement, link: Link): void {
  const readout = html(root, "div", "readout");
  const stage = html(root, "div", "stage");
  const legend = html(root, "div", "legend");
  const canvas = html(stage, "canvas", "canvas");
  const overlay = svg(stage, "svg", { class: "fsic-overlay" });
  const axes = svg(overlay, "g", { class: "fsic-axes" });
  const trails = svg(overlay, "svg", {});
  const knobs = svg(overlay, "g", {});

  let box: Box = { left: 0, top: 0, width: 1, height: 1 };
  let [frameRequest, stepRequest, ink] = [0, 0, ""];
  // Where the user has put a handle that Python has not confirmed yet.
  let ahead: { index: number; at: Point; held: boolean } | null = null;
  // After an addition or a deletion, the keys go to the location that is then selected.
  let wantsFocus = false;

  const handles = () =>
    link.get("_marks").handles.map((h, i) => (i === ahead?.index ? { ...h, ...ahead.at } : h));

  function drawMoving(): void {
    if (!link.get("_frame")) return;
    const [all, selected] = [handles(), ahead?.index ?? link.get("_marks").selected];
    drawTrails(trails, box, link.get("_marks"), all[selected]);
    drawHandles(knobs, box, all, selected);
  }

  function drawSurface(): void {
    cancelAnimationFrame(frameRequest);
    frameRequest = requestAnimationFrame(() => {
      if (!link.get("_frame")) return;
      ink = getComputedStyle(canvas).color;
      paint(canvas, box, ink, link.get("_image"), link.get("_dots"), link.get("_weights"));
    });
  }

  function drawAll(): void {
    const frame = link.get("_frame");
    if (!frame) return;
    let height: number;
    [box, height] = drawAxes(axes, frame, stage.clientWidth);
    set(overlay, { width: "100%", height });
    for (const part of [readout, legend]) part.style.marginLeft = `${box.left}px`;
    drawSurface();
    drawMoving();
  }

  /** The ascent takes a step when asked, so it needs no thread, and never outruns the picture. */
  function askForStep(): void {
    clearTimeout(stepRequest);
    if (!link.get("_frame") || !link.get("_readout").climbing) return;
    stepRequest = setTimeout(() => link.busy() || link.send({ type: "step" }), STEP_MS);
  }

  function act(gesture: Gesture): void {
    const { type, index, x, y } = gesture;
    const moves = index !== undefined && x !== undefined && y !== undefined;
    ahead = moves ? { index, at: { x, y }, held: type === "drag" } : null;
    wantsFocus ||= type === "add" || type === "delete";
    drawMoving();
    link.send(gesture);
  }

  listen(overlay, {
    box: () => box,
    frame: () => link.get("_frame"),
    handle: (index) => handles()[index],
    act,
  });
  link.onIdle(() => {
    if (!ahead?.held) ahead = null;
    drawMoving();
    askForStep();
    if (!wantsFocus) return;
    wantsFocus = false;
    knobs.querySelector<SVGElement>(".fsic-selected")?.focus({ preventScroll: true });
  });
  link.watch(["_frame"], drawAll);
  link.watch(["_image", "_dots", "_weights"], drawSurface);
  link.watch(["_marks"], drawMoving);
  link.watch(["_frame", "_legend", "_readout"], () => {
    if (!link.get("_frame")) return;
    drawLegend(legend, link.get("_legend"));
    drawReadout(readout, link.get("_readout"));
    askForStep();
  });
  link.onResize(stage, drawAll);
  // A canvas does not follow a change of theme by itself.
  link.poll(() => ink === getComputedStyle(canvas).color || drawSurface());
}
