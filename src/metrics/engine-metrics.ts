import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import { type ProbeResult, UNKNOWN_CAUSES } from "../probes/job.ts";
import { ACTION_TYPES, type Action } from "../reducer/effects.ts";
import { HOLD_REASONS } from "../reducer/inputs.ts";
import { verdictOf } from "../reducer/queries/container.ts";
import type { ProbePlan } from "../reducer/queries/probes.ts";
import type { PodState } from "../reducer/state.ts";
import type { Clock } from "../support/clock.ts";
import { ProbeMetrics } from "./probe-metrics.ts";
import { addGauge } from "./registry.ts";

/** What the gauges look at when they are scraped. */
export interface Watched {
  readonly clock: Clock;
  pods(): Iterable<{
    readonly state: PodState;
    readonly slots: readonly { isStale(nowMs: number): boolean }[];
  }>;
  inFlight(): number;
}

/** A controller's metrics. Unless it is asked for, no series belongs to one pod. */
export class EngineMetrics {
  readonly #registry: Registry;
  readonly #probes: ProbeMetrics;
  readonly #unknown: Counter<"cause">;
  readonly #lateness: Histogram;
  readonly #skipped: Counter;
  readonly #actions: Counter<"type">;

  constructor(registry: Registry, perContainer: boolean) {
    const registers = [registry];
    this.#registry = registry;
    this.#probes = new ProbeMetrics(registry, perContainer);
    this.#unknown = new Counter({
      name: "fleetprobe_probe_unknown_total",
      help: "Probes that said nothing about their target, by cause.",
      labelNames: ["cause"],
      registers,
    });
    this.#lateness = new Histogram({
      name: "fleetprobe_probe_lateness_seconds",
      help: "How long after it was due a probe was sent.",
      buckets: [0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30],
      registers,
    });
    this.#skipped = new Counter({
      name: "fleetprobe_probe_skipped_total",
      help: "Runs that were left out because their probe was a whole period late.",
      registers,
    });
    this.#actions = new Counter({
      name: "fleetprobe_actions_total",
      help: "Actions published, by type.",
      labelNames: ["type"],
      registers,
    });
    for (const cause of UNKNOWN_CAUSES) this.#unknown.inc({ cause }, 0);
    for (const type of ACTION_TYPES) this.#actions.inc({ type }, 0);
  }

  watch({ clock, pods, inFlight }: Watched): void {
    this.#watchHolds(pods);
    const staleProbes = () => {
      const nowMs = clock.now();
      let stale = 0;
      for (const { slots } of pods()) {
        for (const slot of slots) if (slot.isStale(nowMs)) stale++;
      }
      return stale;
    };
    addGauge(
      this.#registry,
      "fleetprobe_pods",
      "Pods that this process owns.",
      () => [...pods()].length,
    );
    addGauge(
      this.#registry,
      "fleetprobe_probes_in_flight",
      "Probes sent and not yet answered.",
      inFlight,
    );
    addGauge(
      this.#registry,
      "fleetprobe_probes_stale",
      "Probes with no result for two periods.",
      staleProbes,
    );
  }

  #watchHolds(pods: Watched["pods"]): void {
    const held: Gauge<"reason"> = new Gauge({
      name: "fleetprobe_restarts_held",
      help: "Containers that have reached their threshold and are not restarted yet, by reason.",
      labelNames: ["reason"],
      registers: [this.#registry],
      collect() {
        for (const reason of HOLD_REASONS) held.set({ reason }, 0);
        for (const { state } of pods()) {
          for (const { run } of state.containers) {
            const reason = verdictOf(run)?.held?.reason;
            if (reason) held.inc({ reason });
          }
        }
      },
    });
  }

  probeSent(latenessMs: number, periodMs: number): void {
    this.#lateness.observe(latenessMs / 1000);
    if (latenessMs >= periodMs) this.#skipped.inc(Math.floor(latenessMs / periodMs));
  }

  probeFinished(pod: PodState, plan: ProbePlan, result: ProbeResult): void {
    this.#probes.count(pod, plan, result);
    if (result.outcome === "unknown") this.#unknown.inc({ cause: result.cause });
  }

  actionPublished({ type }: Action): void {
    this.#actions.inc({ type });
  }

  podGone(pod: PodState): void {
    this.#probes.forget(pod);
  }
}
