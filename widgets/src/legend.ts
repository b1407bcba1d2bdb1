import { html, svg } from "./dom";
import type { Legend, Readout } from "./types";

export function drawLegend(parent: HTMLElement, legend: Legend): void {
  parent.replaceChildren();
  const bar = html(parent, "div", "bar");
  bar.style.background = `linear-gradient(to right, ${legend.stops.join()})`;
  for (const [place, label] of legend.ticks) {
    html(bar, "span", "bar-tick", label).style.left = `${100 * place}%`;
  }
  if (legend.noise) {
    const [low, high] = legend.noise;
    const mark = html(bar, "span", "noise", "noise");
    mark.title = "Independent rows seldom pass this, anywhere on the map";
    mark.style.cssText = `left:${100 * low}%;width:${100 * (high - low)}%`;
  }
  html(parent, "div", "meaning", legend.title);
}

export function drawReadout(parent: HTMLElement, readout: Readout): void {
  const { value, text, trace } = readout;
  parent.replaceChildren();
  html(parent, "span", "score", value);
  html(parent, "span", "meaning", text);
  if (trace.length > 1) {
    const chart = svg(parent, "svg", { class: "fsic-trace", width: 110, height: 26 });
    const points = trace.map((level, i) => `${(108 * i) / (trace.length - 1)},${24 - 22 * level}`);
    svg(chart, "title", {}, "The score at each step of the ascent");
    svg(chart, "polyline", { points: points.join(" ") });
  }
}
