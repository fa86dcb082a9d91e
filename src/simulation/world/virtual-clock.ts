import { setImmediate } from "node:timers/promises";
import type { Clock, Timer } from "../../support/clock.ts";

interface Pending {
  readonly atMs: number;
  readonly callback: () => void;
}

/** Time that passes only when told to. Timers fire in order, and ties in the order they were set. */
export class VirtualClock implements Clock {
  readonly startMs: number;
  #nowMs: number;
  #pending: Pending[] = [];

  constructor(startMs: number = Date.UTC(2026, 0, 1)) {
    this.startMs = startMs;
    this.#nowMs = startMs;
  }

  get elapsedMs(): number {
    return this.#nowMs - this.startMs;
  }

  now(): number {
    return this.#nowMs;
  }

  at(atMs: number, callback: () => void): Timer {
    const timer = { atMs, callback };
    this.#pending.splice(this.#pending.findLastIndex((other) => other.atMs <= atMs) + 1, 0, timer);
    return {
      cancel: () => {
        this.#pending = this.#pending.filter((other) => other !== timer);
      },
    };
  }

  after(ms: number, callback: () => void): Timer {
    return this.at(this.#nowMs + ms, callback);
  }

  /** Fires every timer on the way, and lets the promises of each settle before the next. */
  async advance(ms: number): Promise<void> {
    const endMs = this.#nowMs + ms;
    await setImmediate();
    for (let next = this.#pending[0]; next && next.atMs <= endMs; next = this.#pending[0]) {
      this.#pending.shift();
      this.#nowMs = Math.max(this.#nowMs, next.atMs);
      next.callback();
      await setImmediate();
    }
    this.#nowMs = endMs;
  }

  /** Time passes and no timer fires, as when the process is frozen. */
  stall(ms: number): void {
    this.#nowMs += ms;
  }
}
