// src/dom.ts
var ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowDown: [0, -1],
  ArrowUp: [0, 1]
};
function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
}
function svg(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  set(element, attributes);
  element.textContent = text;
  return parent.appendChild(element);
}
function html(parent, tag, name, text = "") {
  const element = document.createElement(tag);
  element.className = `fsic-${name}`;
  element.textContent = text;
  return parent.appendChild(element);
}
function toPixels(box, { x, y }) {
  return [box.left + x * box.width, box.top + (1 - y) * box.height];
}
function clamp(value) {
  return Math.min(1, Math.max(0, value));
}

// src/gestures.ts
var SLIP = { mouse: 4, touch: 10 };
var DOUBLE_TAP = { ms: 400, pixels: 24 };
function handleOf(event) {
  const element = event.target.closest(".fsic-handle");
  return element ? [element, Number(element.dataset.index)] : [];
}
function apart(a, b) {
  return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
}
function isSlip(press, now) {
  return apart(press, now) < (press.pointerType === "touch" ? SLIP.touch : SLIP.mouse);
}
function stepped(axis, place, steps) {
  return clamp(place + steps / (axis.slots || 100));
}
function listen(overlay, scene) {
  let drag = null;
  let [isTouch, lastTap] = [false, null];
  function placeOf(event) {
    const [page, box] = [overlay.getBoundingClientRect(), scene.box()];
    return {
      x: (event.clientX - page.left - box.left) / box.width,
      y: 1 - (event.clientY - page.top - box.top) / box.height
    };
  }
  function addOrDelete(event) {
    const [[element, index], { x, y }] = [handleOf(event), placeOf(event)];
    if (element) scene.act({ type: "delete", index });
    else if (x === clamp(x) && y === clamp(y)) scene.act({ type: "add", x, y });
  }
  overlay.addEventListener("pointerdown", (event) => {
    isTouch = event.pointerType === "touch";
    const [element, index = -1] = handleOf(event);
    const [handle, pointer] = [scene.handle(index), placeOf(event)];
    if (!element || !handle || event.button !== 0 || drag) return;
    element.setPointerCapture(event.pointerId);
    element.focus({ preventScroll: true });
    drag = { index, press: event, offset: { x: handle.x - pointer.x, y: handle.y - pointer.y } };
  });
  overlay.addEventListener("pointermove", (event) => {
    if (drag?.press.pointerId !== event.pointerId) return;
    if (!drag.last && isSlip(drag.press, event)) return;
    const { x, y } = placeOf(event);
    drag.last = { x: clamp(x + drag.offset.x), y: clamp(y + drag.offset.y) };
    scene.act({ type: "drag", index: drag.index, ...drag.last, passing: true });
  });
  overlay.addEventListener("lostpointercapture", (event) => {
    if (drag?.press.pointerId !== event.pointerId) return;
    if (drag.last) scene.act({ type: "drop", index: drag.index, ...drag.last });
    drag = null;
  });
  for (const type of ["mousedown", "touchstart"]) {
    const keep = (event) => handleOf(event).length && event.preventDefault();
    overlay.addEventListener(type, keep, { passive: false });
  }
  overlay.addEventListener("focusin", (event) => {
    const [element, index] = handleOf(event);
    if (element) scene.act({ type: "select", index });
  });
  overlay.addEventListener("dblclick", (event) => isTouch || addOrDelete(event));
  overlay.addEventListener("pointerup", (event) => {
    const first = lastTap;
    lastTap = isTouch && !drag?.last ? event : null;
    if (!first || !lastTap || event.timeStamp - first.timeStamp > DOUBLE_TAP.ms) return;
    if (apart(first, event) > DOUBLE_TAP.pixels) return;
    lastTap = null;
    addOrDelete(event);
  });
  overlay.addEventListener("keydown", (event) => {
    const [, index = -1] = handleOf(event);
    const [handle, arrow, frame] = [scene.handle(index), ARROWS[event.key], scene.frame()];
    if (handle && arrow && frame) {
      const size = event.shiftKey ? 5 : 1;
      const x = stepped(frame.x, handle.x, size * arrow[0]);
      const y = stepped(frame.y, handle.y, size * arrow[1]);
      scene.act({ type: "drop", index, x, y, passing: event.repeat });
    } else if (handle && (event.key === "Delete" || event.key === "Backspace")) {
      scene.act({ type: "delete", index });
    } else return;
    event.preventDefault();
    event.stopPropagation();
  });
}

// src/inputs.ts
var KNOB = 18;
function labelled(root, tag, type = "") {
  const label = html(root, "label", "field");
  const caption = html(label, "span", "label");
  const input = html(label, tag, tag);
  if (type) input.setAttribute("type", type);
  return [caption, input];
}
function each(parent, [tag, name], items2, fill) {
  while (parent.children.length > items2.length) parent.lastElementChild?.remove();
  items2.forEach((item, j) => {
    fill(parent.children[j] ?? html(parent, tag, name), item);
  });
}
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
function offer(select, options) {
  each(select, ["option", "option"], options, (option, [value, label]) => {
    option.value = value;
    write(option, label);
  });
}
var BUILDERS = {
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
    let press = null;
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
      if (isHeld || link.busy() && known !== "") return;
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
      offer(select, [["", "add\u2026"], ...more.map((value) => [value, value])]);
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
    return ({ buttons }) => each(root, ["button", "button"], buttons, (button, { name, label, tip, disabled }) => {
      write(button, label);
      button.classList.add("jupyter-button");
      Object.assign(button, { name, disabled, title: tip });
      button.onclick = () => link.send({ type: "press", name });
    });
  },
  list(root, name, link) {
    let last = "";
    return ({ items: items2, value: current }) => {
      each(root, ["button", "item"], items2, (button, [value, label, detail]) => {
        write(button.children[0] ?? html(button, "span", "name"), label);
        write(button.children[1] ?? html(button, "span", "meaning"), detail);
        button.ariaCurrent = `${value === current}`;
        button.onclick = () => link.send({ type: "set", name, value });
      });
      const now = `${items2[0]?.[0]} ${current}`;
      if (now === last) return;
      last = now;
      const top = root.querySelector("[aria-current=true]")?.offsetTop ?? 0;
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
  }
};

// src/controls.ts
function build(control, link) {
  const root = document.createElement("div");
  root.className = `fsic-control fsic-is-${control.kind}`;
  root.dataset.name = control.name;
  return { root, update: BUILDERS[control.kind](root, control.name, link) };
}
function showControls(parent, link, trait) {
  const built = /* @__PURE__ */ new Map();
  function draw() {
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
  link.onIdle(draw);
}

// src/outbox.ts
var REST_MS = 250;
var Outbox = class {
  constructor(model) {
    this.model = model;
    model.on("msg:custom", this.receive);
  }
  waiting = [];
  inFlight = null;
  sentAt = 0;
  rest = 0;
  listeners = [];
  get busy() {
    return this.inFlight !== null;
  }
  /** The milliseconds for which Python has owed an answer. */
  get silence() {
    return this.busy ? performance.now() - this.sentAt : 0;
  }
  onAnswer(listener) {
    this.listeners.push(listener);
  }
  send(gesture) {
    clearTimeout(this.rest);
    const last = this.waiting.at(-1);
    if (last?.passing && last.index === gesture.index && last.name === gesture.name) {
      this.waiting.pop();
    }
    this.waiting.push(gesture);
    if (!this.busy) this.next();
  }
  close() {
    clearTimeout(this.rest);
    this.model.off("msg:custom", this.receive);
  }
  receive = (answer) => {
    const answered = this.inFlight;
    if (answer.done !== answered?.id) return;
    this.next();
    if (!this.busy && answered.type !== "rest" && answered.type !== "drag") {
      this.rest = setTimeout(() => this.send({ type: "rest" }), REST_MS);
    }
    for (const listener of this.listeners) listener(answered, answer);
  };
  next() {
    const gesture = this.waiting.shift();
    this.inFlight = gesture ? { ...gesture, id: Math.random() } : null;
    this.sentAt = performance.now();
    if (this.inFlight) this.model.send(this.inFlight);
  }
};

// src/link.ts
var POLL_MS = 250;
function connect(model) {
  const outbox = new Outbox(model);
  const undo = [() => outbox.close()];
  const link = {
    get: (name) => model.get(name),
    send: (gesture) => outbox.send(gesture),
    busy: () => outbox.busy,
    onIdle: (listener) => outbox.onAnswer(() => outbox.busy || listener()),
    watch(names, listener) {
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
    }
  };
  const close = () => {
    for (const step of undo) step();
  };
  return [link, outbox, close];
}

// src/axes.ts
var CHARACTER = 6.4;
var [CELL, LONE_CELL] = [36, 120];
function widest(axis) {
  return CHARACTER * Math.max(0, ...axis.ticks.map(([, label]) => label.length));
}
function drawAxes(group, frame, width, isMatrix = false) {
  const overhang = 0.65 * CHARACTER * (frame.x.ticks[0]?.[1].length ?? 0);
  const left = Math.max(overhang, widest(frame.y) + (frame.y.title ? 34 : 14));
  let across = Math.max(60, width - left - 14);
  let up = Math.min(0.8 * across, 440);
  if (isMatrix) {
    across = Math.min(across, Math.max(LONE_CELL, CELL * frame.x.slots));
    up = Math.min(CELL * frame.y.slots, 440);
  }
  up = Math.max(13 * frame.y.ticks.length, up);
  const places = frame.x.ticks.map(([place]) => place);
  const gap = Math.min(1, ...places.slice(1).map((place, j) => place - (places[j] ?? 0)));
  const tilted = widest(frame.x) + 6 > gap * across;
  const box = { left, top: 14, width: across, height: up };
  const base = box.top + box.height;
  const height = base + (tilted ? 0.75 * widest(frame.x) + 20 : 24) + (frame.x.title ? 20 : 0);
  function tick([, label, whole = label], x, y) {
    const at = svg(group, "g", { transform: `translate(${x} ${y})`, "data-name": whole });
    if (whole !== label) svg(at, "title", {}, whole);
    return at;
  }
  group.replaceChildren();
  svg(group, "rect", { class: "fsic-frame", x: left, y: box.top, width: across, height: up });
  for (const own of frame.x.ticks) {
    const at = tick(own, left + own[0] * across, base);
    const slant = { "text-anchor": "end", transform: "translate(3 14) rotate(-45)" };
    svg(at, "line", { y2: 4 });
    svg(at, "text", tilted ? slant : { "text-anchor": "middle", y: 17 }, own[1]);
  }
  for (const own of frame.y.ticks) {
    const at = tick(own, left, base - own[0] * up);
    svg(at, "line", { x2: -4 });
    svg(at, "text", { "text-anchor": "end", x: -7, y: 4 }, own[1]);
  }
  if (isMatrix) return [box, height];
  const title = { class: "fsic-title", "text-anchor": "middle" };
  svg(group, "text", { ...title, x: left + across / 2, y: height - 5 }, frame.x.title);
  const upright = `translate(12 ${box.top + up / 2}) rotate(-90)`;
  svg(group, "text", { ...title, transform: upright }, frame.y.title);
  return [box, height];
}

// src/handles.ts
function drawHandles(group, box, handles, selected) {
  while (group.children.length > handles.length) group.lastElementChild?.remove();
  handles.forEach((handle, index) => {
    const element = group.children[index] ?? newHandle(group, index);
    set(element, {
      class: `fsic-handle${index === selected ? " fsic-selected" : ""}`,
      transform: `translate(${toPixels(box, handle).join(" ")})`,
      "aria-label": `Location ${index + 1}: ${handle.text}`
    });
    element.querySelector("title")?.replaceChildren(handle.text);
  });
}
function newHandle(group, index) {
  const element = svg(group, "g", { tabindex: 0, role: "button", "data-index": index });
  svg(element, "title", {});
  svg(element, "circle", { class: "fsic-grip", r: 16 });
  svg(element, "circle", { class: "fsic-knob", r: 10 });
  svg(element, "text", { "text-anchor": "middle", y: 4 }, `${index + 1}`);
  return element;
}
function drawTrails(layer, box, marks, at) {
  const inner = { ...box, left: 0, top: 0 };
  set(layer, { x: box.left, y: box.top, width: box.width, height: box.height });
  layer.replaceChildren();
  for (const [label, left2, right2, bottom, top] of marks.regions) {
    const [x2, y2] = toPixels(inner, { x: left2, y: top });
    const [width, height] = [(right2 - left2) * box.width, (top - bottom) * box.height];
    svg(layer, "rect", { class: "fsic-region", x: x2, y: y2, width, height });
    svg(layer, "text", { class: "fsic-letter", x: x2 + 4, y: y2 + 14 }, label);
  }
  for (const path of marks.paths) {
    const points = path.map(([x2, y2]) => toPixels(inner, { x: x2, y: y2 }).join()).join(" ");
    svg(layer, "polyline", { class: "fsic-path", points });
  }
  if (!at) return;
  const [x, y] = toPixels(inner, at);
  const [left, right] = [at.reach[0] * box.width, at.reach[1] * box.width];
  const [down, up] = [at.reach[2] * box.height, at.reach[3] * box.height];
  const outline = [
    `M ${x - left} ${y}`,
    `A ${left} ${up} 0 0 1 ${x} ${y - up}`,
    `A ${right} ${up} 0 0 1 ${x + right} ${y}`,
    `A ${right} ${down} 0 0 1 ${x} ${y + down}`,
    `A ${left} ${down} 0 0 1 ${x - left} ${y}`
  ];
  svg(layer, "path", { class: "fsic-footprint", d: outline.join(" ") });
}

// src/legend.ts
function drawLegend(parent, legend) {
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
function drawReadout(parent, readout) {
  const { value, text, trace } = readout;
  parent.replaceChildren();
  html(parent, "span", "score", value);
  html(parent, "span", "meaning", text);
  if (trace.length > 1) {
    const chart = svg(parent, "svg", { class: "fsic-trace", width: 110, height: 26 });
    const points = trace.map((level, i) => `${108 * i / (trace.length - 1)},${24 - 22 * level}`);
    svg(chart, "title", {}, "The score at each step of the ascent");
    svg(chart, "polyline", { points: points.join(" ") });
  }
}

// src/surface.ts
function paint(canvas, box, ink, image, dots, weights) {
  const context = canvas.getContext("2d");
  if (!context) return;
  const { left, top, width, height } = box;
  canvas.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  const { buffer, byteOffset, byteLength } = image.pixels;
  const pixels = new Uint8ClampedArray(buffer, byteOffset, byteLength).slice();
  const small = new OffscreenCanvas(image.width, image.height);
  small.getContext("2d")?.putImageData(new ImageData(pixels, image.width), 0, 0);
  context.imageSmoothingEnabled = image.smooth;
  context.drawImage(small, 0, 0, width, height);
  const count = dots.byteLength / 8;
  const radius = Math.min(2.4, Math.max(1.1, width / 12 / Math.sqrt(count)));
  context.fillStyle = ink;
  for (let i = 0; i < count; i++) {
    const weight = i < weights.byteLength ? weights.getUint8(i) / 255 : 0;
    const x = dots.getFloat32(8 * i, true) * width;
    const y = (1 - dots.getFloat32(8 * i + 4, true)) * height;
    context.globalAlpha = 0.25 + 0.6 * weight;
    context.beginPath();
    context.arc(x, y, radius * (1 + 0.25 * weight), 0, 2 * Math.PI);
    context.fill();
  }
}

// src/map.ts
var STEP_MS = 25;
function showMap(root, link) {
  const readout = html(root, "div", "readout");
  const stage = html(root, "div", "stage");
  const legend = html(root, "div", "legend");
  const canvas = html(stage, "canvas", "canvas");
  const overlay = svg(stage, "svg", { class: "fsic-overlay" });
  const axes = svg(overlay, "g", { class: "fsic-axes" });
  const trails = svg(overlay, "svg", {});
  const knobs = svg(overlay, "g", {});
  let box = { left: 0, top: 0, width: 1, height: 1 };
  let [frameRequest, stepRequest, ink] = [0, 0, ""];
  let ahead = null;
  let wantsFocus = false;
  const handles = () => link.get("_marks").handles.map((h, i) => i === ahead?.index ? { ...h, ...ahead.at } : h);
  function drawMoving() {
    if (!link.get("_frame")) return;
    const [all, selected] = [handles(), ahead?.index ?? link.get("_marks").selected];
    drawTrails(trails, box, link.get("_marks"), all[selected]);
    drawHandles(knobs, box, all, selected);
  }
  function drawSurface() {
    cancelAnimationFrame(frameRequest);
    frameRequest = requestAnimationFrame(() => {
      if (!link.get("_frame")) return;
      ink = getComputedStyle(canvas).color;
      paint(canvas, box, ink, link.get("_image"), link.get("_dots"), link.get("_weights"));
    });
  }
  function drawAll() {
    const frame = link.get("_frame");
    if (!frame) return;
    let height;
    [box, height] = drawAxes(axes, frame, stage.clientWidth);
    set(overlay, { width: "100%", height });
    for (const part of [readout, legend]) part.style.marginLeft = `${box.left}px`;
    drawSurface();
    drawMoving();
  }
  function askForStep() {
    clearTimeout(stepRequest);
    if (!link.get("_frame") || !link.get("_readout").climbing) return;
    stepRequest = setTimeout(() => link.busy() || link.send({ type: "step" }), STEP_MS);
  }
  function act(gesture) {
    const { type, index, x, y } = gesture;
    const moves = index !== void 0 && x !== void 0 && y !== void 0;
    ahead = moves ? { index, at: { x, y }, held: type === "drag" } : null;
    wantsFocus ||= type === "add" || type === "delete";
    drawMoving();
    link.send(gesture);
  }
  listen(overlay, {
    box: () => box,
    frame: () => link.get("_frame"),
    handle: (index) => handles()[index],
    act
  });
  link.onIdle(() => {
    if (!ahead?.held) ahead = null;
    drawMoving();
    askForStep();
    if (!wantsFocus) return;
    wantsFocus = false;
    knobs.querySelector(".fsic-selected")?.focus({ preventScroll: true });
  });
  link.watch(["_frame"], drawAll);
  link.watch(["_image", "_dots", "_weights"], drawSurface);
  link.watch(["_marks"], drawMoving);
  link.watch(["_frame", "_legend", "_readout"], () => {
    if (!link.get("_frame")) return;
    drawLegend(legend, link.get("_legend"));
    drawReadout(readout, link.get("_readout"));
    askForStep();
  });
  link.onResize(stage, drawAll);
  link.poll(() => ink === getComputedStyle(canvas).color || drawSurface());
}

// src/matrix.ts
var HINT = "Click a cell, or use the arrow keys and Enter. Click a name to list its pairs.";
function showMatrix(root, link) {
  const status = html(root, "p", "status", HINT);
  status.ariaLive = "polite";
  const grid = svg(root, "svg", { class: "fsic-grid", tabindex: 0, role: "application" });
  set(grid, { "aria-label": `The screen's matrix. ${HINT}` });
  const legend = html(root, "div", "legend");
  const axes = svg(grid, "g", { class: "fsic-axes" });
  const cells = svg(grid, "g", {});
  const cursor = svg(grid, "rect", { class: "fsic-cursor" });
  let box = { left: 0, top: 0, width: 1, height: 1 };
  let [row, column] = [0, 0];
  function size() {
    const all = link.get("_matrix")?.cells ?? [];
    return [all.length, all[0]?.length ?? 0];
  }
  function place(i, j) {
    const [height, width] = [box.height / (size()[0] || 1), box.width / (size()[1] || 1)];
    return { x: box.left + j * width, y: box.top + i * height, width, height };
  }
  function point(i, j) {
    const [matrix, [rows, columns]] = [link.get("_matrix"), size()];
    [row, column] = [Math.max(0, Math.min(i, rows - 1)), Math.max(0, Math.min(j, columns - 1))];
    set(cursor, place(row, column));
    const name = matrix?.frame.y.ticks[row]?.[2] ?? "";
    const isInUse = grid.matches(":hover, :focus");
    status.textContent = isInUse ? matrix?.cells[row]?.[column]?.text ?? name : HINT;
  }
  function open() {
    const cell = link.get("_matrix")?.cells[row]?.[column];
    if (cell) link.send({ type: "set", name: "pair", value: cell.pair });
  }
  function draw() {
    const matrix = link.get("_matrix");
    if (!matrix) return;
    let height;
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
    cells.prepend(...cells.querySelectorAll("rect:not(.fsic-open)"));
    legend.style.marginLeft = `${box.left}px`;
    drawLegend(legend, matrix.legend);
    point(row, column);
  }
  function pointAt(event) {
    const { dataset } = event.target;
    point(Number(dataset.row ?? row), Number(dataset.column ?? column));
  }
  cells.addEventListener("pointermove", pointAt);
  cells.addEventListener("click", (event) => {
    pointAt(event);
    open();
  });
  axes.addEventListener("click", (event) => {
    const value = event.target.closest("g[data-name]")?.getAttribute("data-name");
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

// src/presence.ts
var PATIENCE_MS = 4e3;
var GONE = "The kernel is gone, so this is only a picture. Run the cell again to use it.";
var SILENT = "Waiting for Python. If its kernel was stopped, run the cell again.";
function showPresence(page, link, outbox, notebook) {
  const banner = html(page, "p", "banner");
  banner.role = "status";
  link.poll(() => {
    const kernel = notebook?.sessionContext.session?.kernel;
    const isGone = notebook !== void 0 && !kernel?.hasComm(link.get("_token"));
    const text = isGone ? GONE : outbox.silence > PATIENCE_MS ? SILENT : "";
    if (banner.textContent !== text) banner.textContent = text;
    page.classList.toggle("fsic-gone", isGone);
  });
}

// src/still.ts
var GRACE = 3;
function keepStill(page, link, outbox, notebook) {
  const name = `fsic-still-${link.get("_token")}`;
  html(page, "style", "style", `.${name}, .jp-OutputArea-child:has(.${name}) { display: none }`);
  let behind = 0;
  link.poll(() => {
    const isOld = (still) => Number(still.dataset.edition) < link.get("_edition");
    const stills = [...document.querySelectorAll(`.${name}`)];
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
function items(list) {
  return list ? Array.from({ length: list.length }, (_, j) => list.get(j)) : [];
}

// src/widget.ts
function render({ model, el }) {
  const [link, outbox, close] = connect(model);
  const page = html(el, "div", "page");
  for (const type of ["focusin", "keydown", "keyup"]) {
    page.addEventListener(type, (event) => {
      const { ctrlKey, metaKey } = event;
      page.toggleAttribute("data-lm-suppress-shortcuts", !ctrlKey && !metaKey);
    });
  }
  const notebook = model.widget_manager?.context;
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
    setTimeout(() => opened.scrollIntoView({ block: "nearest" }), 50);
  });
  return close;
}
var widget_default = { render };
export {
  widget_default as default
};
