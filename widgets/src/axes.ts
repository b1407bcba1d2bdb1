import { svg } from "./dom";
import type { Axis, Box, Frame, Tick } from "./types";

const CHARACTER = 6.4;
/** The longest side of a matrix's cell, and the width of a lone column. */
const [CELL, LONE_CELL] = [36, 120];

function widest(axis: Axis): number {
  return CHARACTER * Math.max(0, ...axis.ticks.map(([, label]) => label.length));
}

/** Draws both axes into `group`; returns the plotting area and the height of the whole. */
export function drawAxes(
  group: Element,
  frame: Frame,
  width: number,
  isMatrix = false,
): [Box, number] {
  // The first label along the bottom may slant out to the left.
  const overhang = 0.65 * CHARACTER * (frame.x.ticks[0]?.[1].length ?? 0);
  const left = Math.max(overhang, widest(frame.y) + (frame.y.title ? 34 : 14));
  let across = Math.max(60, width - left - 14);
  let up = Math.min(0.8 * across, 440);
  if (isMatrix) {
    across = Math.min(across, Math.max(LONE_CELL, CELL * frame.x.slots));
    up = Math.min(CELL * frame.y.slots, 440);
  }
  up = Math.max(13 * frame.y.ticks.length, up);
  const places = frame.x.ticks.map(([place]) => place);
  const gap = Math.min(1, ...places.slice(1).map((place, j) => place - (places[j] ?? 0)));
  const tilted = widest(frame.x) + 6 > gap * across;
  const box = { left, top: 14, width: across, height: up };
  const base = box.top + box.height;
  const height = base + (tilted ? 0.75 * widest(frame.x) + 20 : 24) + (frame.x.title ? 20 : 0);

  function tick([, label, whole = label]: Tick, x: number, y: number): SVGElement {
    const at = svg(group, "g", { transform: `translate(${x} ${y})`, "data-name": whole });
    if (whole !== label) svg(at, "title", {}, whole);
    return at;
  }

  group.replaceChildren();
  svg(group, "rect", { class: "fsic-frame", x: left, y: box.top, width: across, height: up });
  for (const own of frame.x.ticks) {
    const at = tick(own, left + own[0] * across, base);
    const slant = { "text-anchor": "end", transform: "translate(3 14) rotate(-45)" };
    svg(at, "line", { y2: 4 });
    svg(at, "text", tilted ? slant : { "text-anchor": "middle", y: 17 }, own[1]);
  }
  for (const own of frame.y.ticks) {
    const at = tick(own, left, base - own[0] * up);
    svg(at, "line", { x2: -4 });
    svg(at, "text", { "text-anchor": "end", x: -7, y: 4 }, own[1]);
  }
  if (isMatrix) return [box, height];
  const title = { class: "fsic-title", "text-anchor": "middle" };
  svg(group, "text", { ...title, x: left + across / 2, y: height - 5 }, frame.x.title);
  const upright = `translate(12 ${box.top + up / 2}) rotate(-90)`;
  svg(group, "text", { ...title, transform: upright }, frame.y.title);
  return [box, height];
}
