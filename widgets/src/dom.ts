import type { Box, Point } from "./types";

type Attributes = Record<string, string | number>;

export const ARROWS: Record<string, [right: number, up: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowDown: [0, -1],
  ArrowUp: [0, 1],
};

export function set(element: Element, attributes: Attributes): void {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
}

/** Text only ever enters the page as a text node, so names from users' tables stay text. */
export function svg(parent: Element, tag: string, attributes: Attributes, text = ""): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  set(element, attributes);
  element.textContent = text;
  return parent.appendChild(element);
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  parent: Element,
  tag: Tag,
  name: string,
  text = "",
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.className = `fsic-${name}`;
  element.textContent = text;
  return parent.appendChild(element);
}

export function toPixels(box: Box, { x, y }: Point): [number, number] {
  return [box.left + x * box.width, box.top + (1 - y) * box.height];
}

export function clamp(value: number): number {
  return Math.min(1, Math.max(0, value));
}
