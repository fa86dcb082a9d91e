import type { ContainerEvent } from "../daemon/events.ts";
import { type Inspection, isRunning, runIdOf } from "../daemon/objects.ts";
import { coalesce } from "./coalesce.ts";

/** Linux's signals that ask for a reload or the like, unless one is the container's stop signal. */
const HARMLESS_SIGNALS: Readonly<Record<string, string>> = {
  1: "HUP",
  10: "USR1",
  12: "USR2",
  18: "CONT",
  28: "WINCH",
};

/** Events do not give a stop's timeout. A container that outlives this has ignored the signal. */
const STOP_PATIENCE_MS = 600_000;

/** Docker stamps a start after the process has begun, so its first output can be older. */
const START_LEAD_MS = 1000;

/** What we know of one container. All its times are on the daemon's clock. */
export class Container {
  readonly id: string;
  /** Absent before the first look, and once the container is gone. */
  seen: Inspection | undefined;
  /** The container whose network it uses, which is itself unless it shares another's. */
  networkOwner: Inspection | undefined;
  /** Changes whenever it is paused, resumed or told to stop, which spoils a probe in flight. */
  disturbedAtMs = 0;
  lastDeath: { readonly atMs: number; readonly exitCode: number } | undefined;
  /** Where the output of its latest run, and of the one before, begins. */
  outputFromMs: { readonly current?: number; readonly previous?: number } = {};
  /** Addresses at which it has answered. */
  readonly reached = new Set<string>();
  /** The exec that each command last started, for as long as that may still run. */
  readonly execs = new Map<string, Promise<string | undefined>>();
  /** Inspects it anew. */
  readonly refresh: () => Promise<Inspection | undefined>;
  readonly #signalledAtMs = new Map<string, number>();

  constructor(id: string, inspect: (container: Container) => Promise<Inspection | undefined>) {
    this.id = id;
    this.refresh = coalesce(() => inspect(this));
  }

  /** Events can come twice, and late. */
  hear({ action, attributes, atMs }: ContainerEvent): void {
    const { signal = "", exitCode } = attributes;
    if (action === "kill") {
      this.#signalledAtMs.set(signal, Math.max(this.#signalledAtMs.get(signal) ?? 0, atMs));
    } else if (action === "die" && atMs > (this.lastDeath?.atMs ?? 0)) {
      this.lastDeath = { atMs, exitCode: Number(exitCode) || 0 };
    }
    if (action === "pause" || action === "unpause" || (action === "kill" && this.#stops(signal))) {
      this.disturbedAtMs = Math.max(this.disturbedAtMs, atMs);
    }
  }

  update(seen: Inspection | undefined): void {
    if (seen && (!this.seen || runIdOf(seen) !== runIdOf(this.seen))) {
      const current = outputStartMs(seen);
      this.outputFromMs = { current, previous: this.outputFromMs.current };
      this.execs.clear();
    }
    this.seen = seen;
  }

  /** When its latest run was last told to stop, or -Infinity. */
  get stopSignalAtMs(): number {
    const startedAtMs = Date.parse(this.seen?.State.StartedAt ?? "");
    const stops = [...this.#signalledAtMs].filter(
      ([signal, atMs]) => atMs >= startedAtMs && this.#stops(signal),
    );
    return Math.max(...stops.map(([, atMs]) => atMs));
  }

  /** Says why this run is not ours to judge just now, if it is not. */
  offLimits(runId: string, nowMs: number): string | undefined {
    const { seen } = this;
    if (!seen) return "the container has been removed";
    if (runIdOf(seen) !== runId) return "the container has been started anew";
    if (seen.State.Restarting) return "Docker is restarting the container";
    if (!isRunning(seen)) return "the container has stopped";
    if (seen.State.Paused) return "the container is paused";
    const patienceMs = STOP_PATIENCE_MS + Math.max(seen.Config.StopTimeout ?? 0, 0) * 1000;
    return nowMs - this.stopSignalAtMs < patienceMs ? "the container is being stopped" : undefined;
  }

  #stops(signal: string): boolean {
    const name = HARMLESS_SIGNALS[signal];
    const own = this.seen?.Config.StopSignal.toUpperCase().replace(/^SIG/, "");
    return name === undefined || own === name || own === signal;
  }
}

function outputStartMs({ State }: Inspection): number {
  const startedAtMs = Date.parse(State.StartedAt);
  const gapMs = startedAtMs - Date.parse(State.FinishedAt);
  return startedAtMs - (gapMs > 0 ? Math.min(gapMs / 2, START_LEAD_MS) : START_LEAD_MS);
}
