import { type Clock, clockFrom, type Timer } from "../support/clock.ts";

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
  #redisOffsetMs = this.#offsetMs;
  #latestMs = 0;
  #isSet = false;
  readonly #timers = clockFrom(() => this.now());

  now(): number {
    this.#latestMs = Math.max(this.#latestMs, Math.floor(this.#offsetMs + performance.now()));
    return this.#latestMs;
  }

  /**
   * What Redis' clock says, jumps and all. Processes agree on this at once after a jump, whereas
   * `now` differs for a long while between one that is creeping and one that has just started.
   */
  redisNow(): number {
    return Math.floor(this.#redisOffsetMs + performance.now());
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
      this.#redisOffsetMs = offsetMs;
      this.#latestMs = 0;
      return;
    }
    // However slow the reading was, Redis looked at its clock between the question and the answer.
    const atLeastMs = Math.max(this.#redisOffsetMs, redisNowMs - answeredAt);
    this.#redisOffsetMs = Math.min(atLeastMs, redisNowMs - askedAt);

    const errorMs = this.#redisOffsetMs - this.#offsetMs;
    if (Math.abs(errorMs) >= TOLERANCE_MS) this.#offsetMs += Math.sign(errorMs) * MAX_STEP_MS;
  }
}
