import { html } from "./dom";
import type { Outbox } from "./outbox";
import type { Link, Notebook } from "./types";

const PATIENCE_MS = 4000;
const GONE = "The kernel is gone, so this is only a picture. Run the cell again to use it.";
const SILENT = "Waiting for Python. If its kernel was stopped, run the cell again.";

/** Says when Python is out of reach. */
export function showPresence(
  page: HTMLElement,
  link: Link,
  outbox: Outbox,
  notebook?: Notebook,
): void {
  const banner = html(page, "p", "banner");
  banner.role = "status";
  link.poll(() => {
    // After a shutdown Jupyter has no kernel, and after a restart one that does not know us.
    const kernel = notebook?.sessionContext.session?.kernel;
    const isGone = notebook !== undefined && !kernel?.hasComm(link.get("_token"));
    const text = isGone ? GONE : outbox.silence > PATIENCE_MS ? SILENT : "";
    if (banner.textContent !== text) banner.textContent = text;
    page.classList.toggle("fsic-gone", isGone);
  });
}
