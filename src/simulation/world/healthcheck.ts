import { type Healthcheck, waitAfterCheckMs } from "../../spec/compose/healthcheck.ts";
import type { Answer } from "../journal.ts";

export type Verdict = "starting" | "healthy" | "unhealthy";

/** One run of a container, as Docker sees it. */
export interface Patient {
  ageMs(): number;
  /** The callback is dropped if the container has exited by then. */
  after(ms: number, callback: () => void): void;
  answer(timeoutMs: number): Answer;
  onVerdict(): void;
}

/** Docker's HEALTHCHECK. Unlike a probe, it waits its interval from the end of the check before. */
export class SimulatedHealthcheck {
  readonly #check: Healthcheck;
  readonly #patient: Patient;
  #status: Verdict = "starting";
  #failures = 0;
  #checksSinceStartup = 0;
  #startedUpAtMs = 0;

  constructor(check: Healthcheck, patient: Patient) {
    this.#check = check;
    this.#patient = patient;
    this.#planNext();
  }

  get verdict(): Verdict {
    const restsOnStartup = this.#checksSinceStartup < this.#check.retries;
    return this.#status === "unhealthy" && restsOnStartup ? "starting" : this.#status;
  }

  /** The startup probe has passed, so the checks begun until now were of a slow start. */
  noteStartup(): void {
    this.#startedUpAtMs = this.#patient.ageMs();
    this.#checksSinceStartup = 0;
  }

  /** The first pass ends it early. */
  get isInStartPeriod(): boolean {
    return this.#status === "starting" && this.#patient.ageMs() < this.#check.startPeriodMs;
  }

  #planNext(): void {
    const [check, patient] = [this.#check, this.#patient];
    const waitMs =
      this.#status === "starting" ? waitAfterCheckMs(check, patient.ageMs()) : check.intervalMs;
    patient.after(waitMs, () => {
      const [isExcused, begunAtMs] = [this.isInStartPeriod, patient.ageMs()];
      const { outcome, durationMs } = patient.answer(check.timeoutMs);
      patient.after(durationMs, () => {
        if (begunAtMs >= this.#startedUpAtMs) this.#checksSinceStartup++;
        this.#count(outcome, isExcused);
        this.#planNext();
      });
    });
  }

  #count(outcome: Answer["outcome"], isExcused: boolean): void {
    const before = this.#status;
    if (outcome === "pass" || outcome === "warn") {
      this.#failures = 0;
      this.#status = "healthy";
    } else if (!isExcused && ++this.#failures >= this.#check.retries) {
      this.#status = "unhealthy";
    }
    if (this.#status !== before) this.#patient.onVerdict();
  }
}
