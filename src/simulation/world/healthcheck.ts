import type { ProbeKind } from "../../spec/model.ts";
import type { Answer } from "../journal.ts";
import type { VirtualClock } from "./virtual-clock.ts";

interface Check {
  /** The probes that have had its answer, or are waiting for it. */
  readonly readers: Set<ProbeKind>;
  readonly waiting: ((answer: Answer) => void)[];
  outcome?: { readonly answer: Answer; readonly endedAtMs: number };
}

/**
 * Docker's HEALTHCHECK on one run of a container. Unlike a probe, it waits its interval from the
 * end of the check before, and each check stands for all of the container's probes.
 */
export class Healthcheck {
  readonly #clock: VirtualClock;
  #latest: Check | undefined;

  constructor(clock: VirtualClock) {
    this.#clock = clock;
  }

  /** Answers with the latest check if it is news to this probe, and else `run`s the next one. */
  read(
    probe: ProbeKind,
    dueAfter: (endMs: number) => number,
    run: () => Answer,
    onAnswer: (answer: Answer) => void,
  ): void {
    const check =
      this.#latest && !this.#latest.readers.has(probe) ? this.#latest : this.#plan(dueAfter, run);
    check.readers.add(probe);
    const { outcome } = check;
    if (outcome) this.#clock.after(0, () => onAnswer(outcome.answer));
    else check.waiting.push(onAnswer);
  }

  #plan(dueAfter: (endMs: number) => number, run: () => Answer): Check {
    const clock = this.#clock;
    const previous = this.#latest?.outcome;
    const check: Check = { readers: new Set(), waiting: [] };
    this.#latest = check;

    clock.at(Math.max(previous ? dueAfter(previous.endedAtMs) : 0, clock.now()), () => {
      const answer = run();
      clock.after(answer.durationMs, () => {
        check.outcome = { answer, endedAtMs: clock.now() };
        for (const onAnswer of check.waiting) onAnswer(answer);
      });
    });
    return check;
  }
}
