import type { AnyModel } from "@anywidget/types";
import { Outbox } from "./outbox";
import type { Link, Traits } from "./types";

const POLL_MS = 250;

/** The link to Python, its outbox, and a function that lets go of everything. */
export function connect(model: AnyModel<Traits>): [Link, Outbox, () => void] {
  const outbox = new Outbox(model);
  const undo = [() => outbox.close()];
  const link: Link = {
    get: (name) => model.get(name),
    send: (gesture) => outbox.send(gesture),
    busy: () => outbox.busy,
    onIdle: (listener) => outbox.onAnswer(() => outbox.busy || listener()),
    watch(names, listener) {
      // Some hosts announce each trait of an update before they have set the next.
      let isDue = false;
      const soon = () => {
        if (isDue) return;
        isDue = true;
        queueMicrotask(() => {
          isDue = false;
          listener();
        });
      };
      for (const name of names) {
        model.on(`change:${name}`, soon);
        undo.push(() => model.off(`change:${name}`, soon));
      }
      listener();
    },
    poll(listener) {
      const timer = setInterval(listener, POLL_MS);
      undo.push(() => clearInterval(timer));
    },
    onResize(element, listener) {
      const observer = new ResizeObserver(listener);
      observer.observe(element);
      undo.push(() => observer.disconnect());
    },
  };
  const close = () => {
    for (const step of undo) step();
  };
  return [link, outbox, close];
}
