import type { AnyModel } from "@anywidget/types";
import type { Gesture, Traits } from "./types";

type Answer = { done: number; still?: object };
type Listener = (gesture: Gesture, answer: Answer) => void;

/** After so long a pause Python does its slower work, such as the picture that is saved. */
const REST_MS = 250;

/** Sends one gesture at a time. While Python is busy, a later move replaces a waiting one. */
export class Outbox {
  private waiting: Gesture[] = [];
  private inFlight: (Gesture & { id: number }) | null = null;
  private sentAt = 0;
  private rest = 0;
  private listeners: Listener[] = [];

  constructor(private model: AnyModel<Traits>) {
    model.on("msg:custom", this.receive);
  }

  get busy(): boolean {
    return this.inFlight !== null;
  }

  /** The milliseconds for which Python has owed an answer. */
  get silence(): number {
    return this.busy ? performance.now() - this.sentAt : 0;
  }

  onAnswer(listener: Listener): void {
    this.listeners.push(listener);
  }

  send(gesture: Gesture): void {
    clearTimeout(this.rest);
    const last = this.waiting.at(-1);
    if (last?.passing && last.index === gesture.index && last.name === gesture.name) {
      this.waiting.pop();
    }
    this.waiting.push(gesture);
    if (!this.busy) this.next();
  }

  close(): void {
    clearTimeout(this.rest);
    this.model.off("msg:custom", this.receive);
  }

  private receive = (answer: Answer): void => {
    const answered = this.inFlight;
    if (answer.done !== answered?.id) return;
    this.next();
    if (!this.busy && answered.type !== "rest" && answered.type !== "drag") {
      this.rest = setTimeout(() => this.send({ type: "rest" }), REST_MS);
    }
    for (const listener of this.listeners) listener(answered, answer);
  };

  private next(): void {
    const gesture = this.waiting.shift();
    this.inFlight = gesture ? { ...gesture, id: Math.random() } : null;
    this.sentAt = performance.now();
    if (this.inFlight) this.model.send(this.inFlight);
  }
}
