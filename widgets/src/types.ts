/** What Python sends. Positions are places from 0 to 1, with y pointing up. */

export type Tick = [place: number, label: string, whole?: string];
export type Point = { x: number; y: number };

export interface Axis {
  title: string;
  ticks: Tick[];
  /** How many slots it has, or 0 if it is continuous. */
  slots: number;
}

export interface Frame {
  x: Axis;
  y: Axis;
}

export interface Legend {
  title: string;
  stops: string[];
  ticks: Tick[];
  /** The range of the bar that noise alone reaches. */
  noise: [number, number] | null;
}

export interface Handle extends Point {
  /** One kernel width to the left, right, down and up. */
  reach: [number, number, number, number];
  text: string;
}

/** What is drawn over the rows. */
export interface Marks {
  handles: Handle[];
  selected: number;
  paths: [number, number][][];
  regions: [label: string, left: number, right: number, bottom: number, top: number][];
}

export interface Readout {
  value: string;
  text: string;
  trace: number[];
  /** Whether the ascent waits to be asked for its next step. */
  climbing: boolean;
}

export interface Cell {
  /** Its row in the screen's table. */
  pair: number;
  colour: string;
  text: string;
  missed: boolean;
}

/** A window on a screen's matrix. */
export interface Matrix {
  frame: Frame;
  legend: Legend;
  /** Top row first. */
  cells: (Cell | null)[][];
  open: number | null;
}

export interface Controls {
  select: { label: string; value: string; options: [value: string, label: string][] };
  range: { label: string; value: number; min: number; max: number; step: number; text: string };
  check: { label: string; value: boolean; disabled: boolean };
  chips: { label: string; chips: [name: string, on: boolean][]; more: string[] };
  search: { label: string; value: string; hint: string };
  buttons: { buttons: { name: string; label: string; tip: string; disabled: boolean }[] };
  list: { items: [value: number, label: string, detail: string][]; value: number | null };
  text: { text: string; style: string };
  code: { label: string; text: string };
}

export type Control<Kind extends keyof Controls = keyof Controls> = {
  [K in Kind]: Controls[K] & { kind: K; name: string };
}[Kind];

/** From the top of the page down. A part that is null or empty is not shown. */
export interface Traits {
  /** The widget's id, and the number of its latest still picture. */
  _token: string;
  _edition: number;
  _matrix: Matrix | null;
  _finder: Control[];
  _header: Control[];
  _alert: string;
  _frame: Frame | null;
  _legend: Legend;
  /** RGBA, top row first. */
  _image: { width: number; height: number; smooth: boolean; pixels: DataView };
  /** Little-endian float32 pairs. */
  _dots: DataView;
  /** One byte for each dot: its weight under the selected location's kernel. */
  _weights: DataView;
  _marks: Marks;
  _readout: Readout;
  _panel: Control[];
  _footer: [picture: string, caption: string] | null;
}

export interface Gesture extends Partial<Point> {
  type: "select" | "drag" | "drop" | "add" | "delete" | "set" | "press" | "step" | "rest";
  index?: number;
  /** The control that was set or pressed. */
  name?: string;
  value?: unknown;
  /** Whether the next gesture on the same thing makes this one pointless. */
  passing?: boolean;
}

/** What a part of the page has of Python. */
export interface Link {
  get<Name extends keyof Traits>(name: Name): Traits[Name];
  /** Calls now, and whenever one of the traits changes. */
  watch(names: (keyof Traits)[], listener: () => void): void;
  send(gesture: Gesture): void;
  busy(): boolean;
  /** Calls whenever Python has answered every gesture. */
  onIdle(listener: () => void): void;
  /** Calls a few times a second, for changes that no host announces. */
  poll(listener: () => void): void;
  onResize(element: Element, listener: () => void): void;
}

/** The plotting area, in CSS pixels. */
export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface List<Item> {
  length: number;
  get(index: number): Item;
  set(index: number, item: object): void;
}

/** What we use of JupyterLab's open notebook. Other hosts give a widget no such thing. */
export interface Notebook {
  sessionContext: { session: { kernel: { hasComm(id: string): boolean } | null } | null };
  model: { cells: List<{ outputs?: List<{ data: Record<string, unknown> }> }> };
}
