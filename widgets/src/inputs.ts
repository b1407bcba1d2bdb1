import { html } from "./dom";
import { isSlip } from "./gestures";
import type { Controls, Link } from "./types";

type Update<Kind extends keyof Controls> = (control: Controls[Kind]) => void;
type Builder<Kind extends keyof Controls> = (
  root: HTMLElement,
  name: string,
  link: Link,
) => Update<Kind>;
export type Built<Kind extends keyof Controls = keyof Controls> = {
  root: HTMLElement;
  update: Update<Kind>;
};

/** The width of a slider's knob, in pixels. */
const KNOB = 18;

function labelled<Tag extends "input" | "select">(root: HTMLElement, tag: Tag, type = "") {
  const label = html(root, "label", "field");
  const caption = html(label, "span", "label");
  const input = html(label, tag, tag);
  if (type) input.setAttribute("type", type);
  return [caption, input] as const;
}

/** Gives a parent one child for each item, and keeps the children that it has. */
function each<Item, Tag extends "button" | "option">(
  parent: HTMLElement,
  [tag, name]: [Tag, string],
  items: Item[],
  fill: (child: HTMLElementTagNameMap[Tag], item: Item) => void,
): void {
  while (parent.children.length > items.length) parent.lastElementChild?.remove();
  items.forEach((item, j) => {
    fill((parent.children[j] as HTMLElementTagNameMap[Tag]) ?? html(parent, tag, name), item);
  });
}

/** Replacing the text under the pointer, between a press and its release, would lose the click. */
function write(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

function offer(select: HTMLSelectElement, options: [string, string][]): void {
  each(select, ["option", "option"], options, (option, [value, label]) => {
    option.value = value;
    write(option, label);
  });
}

/** For each kind of control, a function that builds it and returns how to update it. */
export const BUILDERS: { [Kind in keyof Controls]: Builder<Kind> } = {
  select(root, name, link) {
    const [caption, select] = labelled(root, "select");
    select.onchange = () => link.send({ type: "set", name, value: select.value });
    return ({ label, value, options }) => {
      write(caption, label);
      offer(select, options);
      if (!link.busy() && select.value !== value) select.value = value;
    };
  },

  range(root, name, link) {
    const [caption, input] = labelled(root, "input", "range");
    const output = html(root, "span", "value");
    // A press on the knob that has not become a drag. Browsers centre the knob on the pointer.
    let press: PointerEvent | null = null;
    let [known, isHeld] = ["", false];
    input.onpointerdown = (event) => {
      const { left, width } = input.getBoundingClientRect();
      const share = (Number(known) - Number(input.min)) / (Number(input.max) - Number(input.min));
      const knob = left + KNOB / 2 + share * (width - KNOB);
      [press, isHeld] = [Math.abs(event.clientX - knob) <= KNOB / 2 + 2 ? event : null, true];
    };
    input.onpointermove = (event) => {
      if (press && !isSlip(press, event)) press = null;
    };
    input.onpointerup = input.onpointercancel = () => {
      isHeld = false;
      setTimeout(() => {
        press = null;
      });
    };
    input.oninput = () => {
      if (press) input.value = known;
    };
    input.onchange = () => {
      if (press) input.value = known;
      if (input.value === known) return;
      known = input.value;
      link.send({ type: "set", name, value: input.valueAsNumber, passing: true });
    };
    return ({ label, value, min, max, step, text }) => {
      write(caption, label);
      write(output, text);
      input.ariaValueText = text;
      if (isHeld || (link.busy() && known !== "")) return;
      Object.assign(input, { min, max, step, value });
      known = input.value;
    };
  },

  check(root, name, link) {
    const [caption, input] = labelled(root, "input", "checkbox");
    input.onchange = () => link.send({ type: "set", name, value: input.checked });
    return ({ label, value, disabled }) => {
      write(caption, label);
      input.disabled = disabled;
      if (!link.busy()) input.checked = value;
    };
  },

  chips(root, name, link) {
    const caption = html(root, "span", "label");
    const line = html(root, "div", "chips");
    const [group, select] = [html(line, "span", "group"), html(line, "select", "more")];
    select.onchange = () => link.send({ type: "press", name, value: select.value });
    return ({ label, chips, more }) => {
      write(caption, label);
      each(group, ["button", "chip"], chips, (button, [value, isOn]) => {
        write(button, value);
        button.ariaPressed = `${isOn}`;
        button.onclick = () => link.send({ type: "press", name, value });
      });
      offer(select, [["", "add…"], ...more.map((value): [string, string] => [value, value])]);
      Object.assign(select, { hidden: !more.length, ariaLabel: label, value: "" });
    };
  },

  search(root, name, link) {
    const [caption, input] = labelled(root, "input", "search");
    input.oninput = () => link.send({ type: "set", name, value: input.value, passing: true });
    return ({ label, value, hint }) => {
      write(caption, label);
      input.placeholder = hint;
      if (!link.busy() && input.value !== value) input.value = value;
    };
  },

  buttons(root, _, link) {
    return ({ buttons }) =>
      each(root, ["button", "button"], buttons, (button, { name, label, tip, disabled }) => {
        write(button, label);
        button.classList.add("jupyter-button");
        Object.assign(button, { name, disabled, title: tip });
        button.onclick = () => link.send({ type: "press", name });
      });
  },

  list(root, name, link) {
    let last = "";
    return ({ items, value: current }) => {
      each(root, ["button", "item"], items, (button, [value, label, detail]) => {
        write(button.children[0] ?? html(button, "span", "name"), label);
        write(button.children[1] ?? html(button, "span", "meaning"), detail);
        button.ariaCurrent = `${value === current}`;
        button.onclick = () => link.send({ type: "set", name, value });
      });
      const now = `${items[0]?.[0]} ${current}`;
      if (now === last) return;
      last = now;
      const top = root.querySelector<HTMLElement>("[aria-current=true]")?.offsetTop ?? 0;
      if (top < root.scrollTop || top > root.scrollTop + root.clientHeight - 20) {
        root.scrollTop = top - root.clientHeight / 2;
      }
    };
  },

  text(root) {
    const paragraph = html(root, "p", "note");
    return ({ text, style }) => {
      write(paragraph, text);
      paragraph.className = `fsic-${style}`;
    };
  },

  code(root) {
    const details = html(root, "details", "details");
    const [summary, code] = [html(details, "summary", "summary"), html(details, "pre", "code")];
    return ({ label, text }) => {
      write(summary, label);
      write(code, text);
    };
  },
};
