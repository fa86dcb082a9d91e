const TICK_MS = 10;

/**
 * A tick that is late by no more than this is the ordinary cost of a busy loop. Counting those
 * would add up to a stall in every long wait, and no hung target would ever be found.
 */
const NOISE_FLOOR_MS = 20;

/** A target has had its time if we stood still for no more than this share of the timeout. */
const TOLERATED_SHARE = 0.1;

/**
 * Adds up the time for which this thread stood still: frozen, starved of CPU or blocked.
 * A timeout's own timer cannot tell, since it fires on time after a freeze that ends just before.
 */
export class StallMonitor {
  readonly #ticker = setInterval(() => this.#tick(), TICK_MS).unref();
  #tickedAtMs = performance.now();
  #stalledMs = 0;

  /** The total so far, including a gap that is only now ending. */
  mark(): number {
    return this.#totalAt(performance.now());
  }

  /** Whether the thread has stood still for over a tenth of the timeout since the mark. */
  stalledTooLong(mark: number, timeoutMs: number): boolean {
    return this.mark() - mark > timeoutMs * TOLERATED_SHARE;
  }

  close(): void {
    clearInterval(this.#ticker);
  }

  #tick(): void {
    const nowMs = performance.now();
    this.#stalledMs = this.#totalAt(nowMs);
    this.#tickedAtMs = nowMs;
  }

  #totalAt(nowMs: number): number {
    const lateMs = nowMs - this.#tickedAtMs - TICK_MS;
    return lateMs > NOISE_FLOOR_MS ? this.#stalledMs + lateMs : this.#stalledMs;
  }
}
