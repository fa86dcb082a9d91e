/** Who has told a container to stop. Docker's state says nothing of that until it has stopped. */
import type { ContainerEvent } from "../daemon/events.ts";
import type { Inspection } from "../daemon/objects.ts";

/** Linux's signals that ask for a reload or the like, unless one is the container's stop signal. */
const HARMLESS_SIGNALS: Readonly<Record<string, string>> = {
  1: "HUP",
  10: "USR1",
  12: "USR2",
  18: "CONT",
  28: "WINCH",
};
const KILL = "9";

/** Events do not give a stop's timeout. A container that outlives this has ignored the signal. */
const STOP_PATIENCE_MS = 600_000;

/** A kill this much ahead of a stop's timeout is not that stop's. */
const EARLY_KILL_MS = 1000;

/** Of each signal, and of restarts. Only those around one restart are ever counted. */
const MAX_TIMES = 8;

/** One container's `kill` and `restart` events. All times are on the daemon's clock. */
export class Signals {
  readonly #sentAtMs = new Map<string, number[]>();
  #restartedAtMs: number[] = [];

  /** Events can come twice, and late. */
  hear({ action, attributes: { signal = "" }, atMs }: ContainerEvent): void {
    if (action === "restart") this.#restartedAtMs = withTime(this.#restartedAtMs, atMs);
    if (action === "kill") this.#sentAtMs.set(signal, withTime(this.#sentAtMs.get(signal), atMs));
  }

  /** When this run was last told to stop, or -Infinity. */
  lastStopAtMs(run: Inspection): number {
    return this.#stopsOf(run).at(-1)?.atMs ?? -Infinity;
  }

  isStopping(run: Inspection, nowMs: number): boolean {
    const patienceMs = STOP_PATIENCE_MS + Math.max(run.Config.StopTimeout ?? 0, 0) * 1000;
    return nowMs - this.lastStopAtMs(run) < patienceMs;
  }

  /**
   * Counts the calls that set out to end this run between two times. A stop or a restart sends the
   * stop signal once, and then a kill at its timeout, which for ours is `graceMs`.
   */
  callsToStop(run: Inspection, afterMs: number, beforeMs: number, graceMs: number): number {
    const stops = this.#stopsOf(run).filter(({ atMs }) => atMs > afterMs && atMs < beforeMs);
    const [first] = stops;
    if (!first) return 0;
    const calls = stops.filter(({ signal }) => signal === first.signal).length;
    const isKilledEarly = stops.some(
      ({ signal, atMs }) =>
        signal === KILL && atMs > first.atMs && atMs < first.atMs + graceMs - EARLY_KILL_MS,
    );
    return Math.max(calls, isKilledEarly ? 2 : 1);
  }

  /** When each restart that has ended this run was through. */
  restartsOf(run: Inspection, afterMs: number): number[] {
    const began = this.#stopsOf(run).find(({ atMs }) => atMs > afterMs);
    return began ? this.#restartedAtMs.filter((atMs) => atMs > began.atMs) : [];
  }

  /** Since the run began, oldest first. */
  #stopsOf(run: Inspection): { signal: string; atMs: number }[] {
    const startedAtMs = Date.parse(run.State.StartedAt);
    return [...this.#sentAtMs]
      .filter(([signal]) => isStopSignal(signal, run))
      .flatMap(([signal, times]) => times.map((atMs) => ({ signal, atMs })))
      .filter(({ atMs }) => atMs >= startedAtMs)
      .sort((a, b) => a.atMs - b.atMs);
  }
}

function isStopSignal(signal: string, { Config }: Inspection): boolean {
  const name = HARMLESS_SIGNALS[signal];
  const own = Config.StopSignal.toUpperCase().replace(/^SIG/, "");
  return name === undefined || own === name || own === signal;
}

function withTime(times: readonly number[] | undefined, atMs: number): number[] {
  return [...new Set(times).add(atMs)].sort((a, b) => a - b).slice(-MAX_TIMES);
}
