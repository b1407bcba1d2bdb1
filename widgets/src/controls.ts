import { BUILDERS, type Built } from "./inputs";
import type { Control, Controls, Link } from "./types";

function build<Kind extends keyof Controls>(control: Control<Kind>, link: Link): Built<Kind> {
  const root = document.createElement("div");
  root.className = `fsic-control fsic-is-${control.kind}`;
  root.dataset.name = control.name;
  return { root, update: BUILDERS[control.kind](root, control.name, link) };
}

/** A list of controls. Each keeps its elements, so that the focus survives an update. */
export function showControls(
  parent: HTMLElement,
  link: Link,
  trait: "_finder" | "_header" | "_panel",
): void {
  const built = new Map<string, Built>();

  function draw(): void {
    const controls = link.get(trait);
    for (const [name, { root }] of built) {
      if (controls.some((control) => control.name === name)) continue;
      root.remove();
      built.delete(name);
    }
    controls.forEach((control, index) => {
      const own = built.get(control.name) ?? build(control, link);
      built.set(control.name, own);
      const next = parent.children[index] ?? null;
      if (next !== own.root) parent.insertBefore(own.root, next);
      own.update(control);
    });
  }

  link.watch([trait], draw);
  // This also takes back a value that Python has refused.
  link.onIdle(draw);
}
