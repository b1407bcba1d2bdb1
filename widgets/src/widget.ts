import type { RenderProps } from "@anywidget/types";
import { showControls } from "./controls";
import { html } from "./dom";
import { connect } from "./link";
import { showMap } from "./map";
import { showMatrix } from "./matrix";
import { showPresence } from "./presence";
import { keepStill } from "./still";
import type { Notebook, Traits } from "./types";

/** All three widgets are this page, each with some of its parts. */
function render({ model, el }: RenderProps<Traits>): () => void {
  const [link, outbox, close] = connect(model);
  const page = html(el, "div", "page");
  // JupyterLab's shortcuts must stay off our keys, but Ctrl+S must still save.
  for (const type of ["focusin", "keydown", "keyup"]) {
    page.addEventListener(type, (event) => {
      const { ctrlKey, metaKey } = event as KeyboardEvent;
      page.toggleAttribute("data-lm-suppress-shortcuts", !ctrlKey && !metaKey);
    });
  }
  const notebook = (model.widget_manager as { context?: Notebook } | undefined)?.context;
  showPresence(page, link, outbox, notebook);
  keepStill(page, link, outbox, notebook);

  const screen = html(page, "div", "screen");
  showMatrix(html(screen, "div", "matrix"), link);
  showControls(html(screen, "div", "finder"), link, "_finder");
  const opened = html(page, "div", "opened");
  showControls(html(opened, "div", "header"), link, "_header");
  const alert = html(opened, "p", "alert");
  alert.role = "alert";
  const explorer = html(opened, "div", "explorer");
  showMap(html(explorer, "div", "map"), link);
  showControls(html(explorer, "div", "panel"), link, "_panel");
  const footer = html(page, "div", "footer");

  link.watch(["_matrix", "_frame", "_alert"], () => {
    screen.hidden = !link.get("_matrix");
    explorer.hidden = !link.get("_frame");
    alert.textContent = link.get("_alert");
  });
  link.watch(["_footer"], () => {
    footer.replaceChildren();
    const [src, caption] = link.get("_footer") ?? [];
    if (!src) return;
    const alt = "The null distribution, and the power of three tests";
    Object.assign(html(footer, "img", "picture"), { src, alt });
    html(footer, "p", "note", caption);
  });
  outbox.onAnswer((gesture) => {
    if (gesture.name !== "pair") return;
    // By then the pair has been laid out.
    setTimeout(() => opened.scrollIntoView({ block: "nearest" }), 50);
  });
  return close;
}

export default { render };
