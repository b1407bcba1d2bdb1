import { html } from "./dom";
import type { Outbox } from "./outbox";
import type { Link, List, Notebook } from "./types";

/** The polls that an update of the picture may take to arrive by the usual route. */
const GRACE = 3;

/** Hides the notebook's still picture while the widget shows, and sees that it keeps up. */
export function keepStill(
  page: HTMLElement,
  link: Link,
  outbox: Outbox,
  notebook?: Notebook,
): void {
  const name = `fsic-still-${link.get("_token")}`;
  html(page, "style", "style", `.${name}, .jp-OutputArea-child:has(.${name}) { display: none }`);
  let behind = 0;

  // After a reload, JupyterLab no longer knows which output Python's updates are for.
  link.poll(() => {
    const isOld = (still: HTMLElement) => Number(still.dataset.edition) < link.get("_edition");
    const stills = [...document.querySelectorAll<HTMLElement>(`.${name}`)];
    behind = stills.some(isOld) && !outbox.busy ? behind + 1 : 0;
    if (behind === GRACE && notebook) link.send({ type: "rest", name: "still" });
  });
  outbox.onAnswer((_, { still }) => {
    if (!still || !notebook) return;
    for (const { outputs } of items(notebook.model.cells)) {
      items(outputs).forEach(({ data }, j) => {
        if (!`${data["text/html"]}`.includes(name)) return;
        outputs?.set(j, { output_type: "display_data", data: still, metadata: {} });
      });
    }
  });
}

function items<Item>(list?: List<Item>): Item[] {
  return list ? Array.from({ length: list.length }, (_, j) => list.get(j)) : [];
}
