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
      for (const name of names) {
        model.on(`change:${name}`, listener);
        undo.push(() => model.off(`change:${name}`, listener));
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
