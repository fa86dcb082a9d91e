import { type Clock, clockFrom, type Timer } from "../support/clock.ts";

/** A reading that took longer than this says little about what time it is. */
const MAX_ROUND_TRIP_MS = 100;

/** The most that one reading moves the clock: 5% at two beats a second. */
const MAX_STEP_MS = 25;

/** Within this, the difference is the noise of the readings. */
const TOLERANCE_MS = 50;

/**
 * Redis' time, carried forward on this machine's monotonic clock. After the first reading it only
 * ever creeps towards Redis' clock, so neither machine's wall clock can make it jump.
 */
export class SharedClock implements Clock {
  #offsetMs = Date.now() - performance.now();
  #latestMs = 0;
  #isSet = false;
  readonly #timers = clockFrom(() => this.now());

  now(): number {
    this.#latestMs = Math.max(this.#latestMs, Math.floor(this.#offsetMs + performance.now()));
    return this.#latestMs;
  }

  at(atMs: number, callback: () => void): Timer {
    return this.#timers.at(atMs, callback);
  }

  /** Takes a reading that was asked for and came back at these `performance.now()` times. */
  adjust(redisNowMs: number, askedAt: number, answeredAt: number): void {
    const offsetMs = redisNowMs - (askedAt + answeredAt) / 2;
    if (!this.#isSet) {
      this.#isSet = true;
      this.#offsetMs = offsetMs;
      this.#latestMs = 0;
      return;
    }
    const errorMs = offsetMs - this.#offsetMs;
    if (answeredAt - askedAt > MAX_ROUND_TRIP_MS || Math.abs(errorMs) < TOLERANCE_MS) return;
    this.#offsetMs += Math.sign(errorMs) * MAX_STEP_MS;
  }
}
