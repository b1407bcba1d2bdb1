import { set, svg, toPixels } from "./dom";
import type { Box, Handle, Marks } from "./types";

/** The handles, which keep their elements so that focus and pointer capture survive a redraw. */
export function drawHandles(group: Element, box: Box, handles: Handle[], selected: number): void {
  while (group.children.length > handles.length) group.lastElementChild?.remove();
  handles.forEach((handle, index) => {
    const element = group.children[index] ?? newHandle(group, index);
    set(element, {
      class: `fsic-handle${index === selected ? " fsic-selected" : ""}`,
      transform: `translate(${toPixels(box, handle).join(" ")})`,
      "aria-label": `Location ${index + 1}: ${handle.text}`,
    });
    element.querySelector("title")?.replaceChildren(handle.text);
  });
}

function newHandle(group: Element, index: number): Element {
  const element = svg(group, "g", { tabindex: 0, role: "button", "data-index": index });
  svg(element, "title", {});
  svg(element, "circle", { class: "fsic-grip", r: 16 });
  svg(element, "circle", { class: "fsic-knob", r: 10 });
  svg(element, "text", { "text-anchor": "middle", y: 4 }, `${index + 1}`);
  return element;
}

/** The result's regions, the optimiser's paths, and the selected kernel's footprint at one width. */
export function drawTrails(layer: Element, box: Box, marks: Marks, at?: Handle): void {
  const inner = { ...box, left: 0, top: 0 };
  set(layer, { x: box.left, y: box.top, width: box.width, height: box.height });
  layer.replaceChildren();
  for (const [label, left, right, bottom, top] of marks.regions) {
    const [x, y] = toPixels(inner, { x: left, y: top });
    const [width, height] = [(right - left) * box.width, (top - bottom) * box.height];
    svg(layer, "rect", { class: "fsic-region", x, y, width, height });
    svg(layer, "text", { class: "fsic-letter", x: x + 4, y: y + 14 }, label);
  }
  for (const path of marks.paths) {
    const points = path.map(([x, y]) => toPixels(inner, { x, y }).join()).join(" ");
    svg(layer, "polyline", { class: "fsic-path", points });
  }
  if (!at) return;
  const [x, y] = toPixels(inner, at);
  const [left, right] = [at.reach[0] * box.width, at.reach[1] * box.width];
  const [down, up] = [at.reach[2] * box.height, at.reach[3] * box.height];
  const outline = [
    `M ${x - left} ${y}`,
    `A ${left} ${up} 0 0 1 ${x} ${y - up}`,
    `A ${right} ${up} 0 0 1 ${x + right} ${y}`,
    `A ${right} ${down} 0 0 1 ${x} ${y + down}`,
    `A ${left} ${down} 0 0 1 ${x - left} ${y}`,
  ];
  svg(layer, "path", { class: "fsic-footprint", d: outline.join(" ") });
}
