import { drawAxes } from "./axes";
import { ARROWS, html, set, svg } from "./dom";
import { drawLegend } from "./legend";
import type { Box, Link } from "./types";

const HINT = "Click a cell, or use the arrow keys and Enter. Click a name to list its pairs.";

/** A window on a screen's matrix, with a cursor that the pointer and the keys both move. */
export function showMatrix(root: HTMLElement, link: Link): void {
  const status = html(root, "p", "status", HINT);
  status.ariaLive = "polite";
  const grid = svg(root, "svg", { class: "fsic-grid", tabindex: 0, role: "application" });
  set(grid, { "aria-label": `The screen's matrix. ${HINT}` });
  const legend = html(root, "div", "legend");
  const axes = svg(grid, "g", { class: "fsic-axes" });
  const cells = svg(grid, "g", {});
  const cursor = svg(grid, "rect", { class: "fsic-cursor" });
  let box: Box = { left: 0, top: 0, width: 1, height: 1 };
  let [row, column] = [0, 0];

  function size(): [rows: number, columns: number] {
    const all = link.get("_matrix")?.cells ?? [];
    return [all.length, all[0]?.length ?? 0];
  }

  function place(i: number, j: number) {
    const [height, width] = [box.height / (size()[0] || 1), box.width / (size()[1] || 1)];
    return { x: box.left + j * width, y: box.top + i * height, width, height };
  }

  function point(i: number, j: number): void {
    const [matrix, [rows, columns]] = [link.get("_matrix"), size()];
    [row, column] = [Math.max(0, Math.min(i, rows - 1)), Math.max(0, Math.min(j, columns - 1))];
    set(cursor, place(row, column));
    const name = matrix?.frame.y.ticks[row]?.[2] ?? "";
    const isInUse = grid.matches(":hover, :focus");
    status.textContent = isInUse ? (matrix?.cells[row]?.[column]?.text ?? name) : HINT;
  }

  function open(): void {
    const cell = link.get("_matrix")?.cells[row]?.[column];
    if (cell) link.send({ type: "set", name: "pair", value: cell.pair });
  }

  function draw(): void {
    const matrix = link.get("_matrix");
    if (!matrix) return;
    let height: number;
    [box, height] = drawAxes(axes, matrix.frame, root.clientWidth, true);
    set(grid, { width: "100%", height });
    cells.replaceChildren();
    matrix.cells.forEach((line, i) => {
      line.forEach((cell, j) => {
        if (!cell) return;
        const at = place(i, j);
        const kind = `fsic-cell${cell.pair === matrix.open ? " fsic-open" : ""}`;
        const rect = svg(cells, "rect", { ...at, class: kind, fill: cell.colour });
        set(rect, { "data-row": i, "data-column": j, "data-pair": cell.pair });
        svg(rect, "title", {}, cell.text);
        const [cx, cy] = [at.x + at.width / 2, at.y + at.height / 2];
        if (cell.missed) svg(cells, "circle", { class: "fsic-missed", cx, cy, r: 2.5 });
      });
    });
    // An outline must lie over the neighbouring cells.
    cells.prepend(...cells.querySelectorAll("rect:not(.fsic-open)"));
    legend.style.marginLeft = `${box.left}px`;
    drawLegend(legend, matrix.legend);
    point(row, column);
  }

  function pointAt(event: Event): void {
    const { dataset } = event.target as SVGElement;
    point(Number(dataset.row ?? row), Number(dataset.column ?? column));
  }

  cells.addEventListener("pointermove", pointAt);
  cells.addEventListener("click", (event) => {
    pointAt(event);
    open();
  });
  axes.addEventListener("click", (event) => {
    const value = (event.target as SVGElement).closest("g[data-name]")?.getAttribute("data-name");
    if (value) link.send({ type: "set", name: "search", value });
  });
  for (const type of ["focus", "blur", "pointerleave"]) {
    grid.addEventListener(type, () => point(row, column));
  }
  grid.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    if (arrow) {
      const stride = event.shiftKey ? 10 : 1;
      const [i, j] = [row - stride * arrow[1], column + stride * arrow[0]];
      point(i, j);
      // At the window's edge, the window moves.
      if (i !== row || j !== column) {
        link.send({ type: "set", name: "pan", value: [i - row, j - column] });
      }
    } else if (event.key === "Enter" || event.key === " ") open();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
  link.watch(["_matrix"], draw);
  link.onResize(root, draw);
}
