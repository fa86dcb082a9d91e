import { Counter, Histogram, type Registry } from "prom-client";
import type { ProbeResult } from "../probes/job.ts";
import type { ProbePlan } from "../reducer/queries/probes.ts";
import type { PodState } from "../reducer/state.ts";

const PROBE_TYPES = { startup: "Startup", liveness: "Liveness", readiness: "Readiness" } as const;

const RESULTS = {
  success: "successful",
  warning: "successful",
  failure: "failed",
  unknown: "unknown",
} as const;

/** The kubelet's two probe metrics, under its names. */
export class ProbeMetrics {
  readonly #perContainer: boolean;
  readonly #total: Counter;
  readonly #duration: Histogram;
  /** The containers that have series of their own, by the uid of their pod. */
  readonly #labelled = new Map<string, Set<string>>();

  constructor(registry: Registry, perContainer: boolean) {
    const registers = [registry];
    const place = perContainer ? ["container", "pod", "namespace"] : [];
    this.#perContainer = perContainer;
    this.#total = new Counter({
      name: "prober_probe_total",
      help: "Probes run, by type and result.",
      labelNames: ["probe_type", "result", ...place, ...(perContainer ? ["pod_uid"] : [])],
      registers,
    });
    this.#duration = new Histogram({
      name: "prober_probe_duration_seconds",
      help: "How long the probes that passed took.",
      labelNames: ["probe_type", ...place],
      registers,
    });
  }

  count(pod: PodState, plan: ProbePlan, { outcome, durationMs }: ProbeResult): void {
    const probe_type = PROBE_TYPES[plan.kind];
    const result = RESULTS[outcome];
    const place = this.#perContainer ? this.#remember(pod, plan.container.name) : undefined;

    this.#total.inc(
      place ? { probe_type, result, ...place, pod_uid: pod.uid } : { probe_type, result },
    );
    if (result === "successful")
      this.#duration.observe({ probe_type, ...place }, durationMs / 1000);
  }

  forget(pod: PodState): void {
    for (const container of this.#labelled.get(pod.uid) ?? []) {
      const place = placeOf(pod, container);
      for (const probe_type of Object.values(PROBE_TYPES)) {
        this.#duration.remove({ probe_type, ...place });
        for (const result of Object.values(RESULTS)) {
          this.#total.remove({ probe_type, result, ...place, pod_uid: pod.uid });
        }
      }
    }
    this.#labelled.delete(pod.uid);
  }

  #remember(pod: PodState, container: string) {
    this.#labelled.set(pod.uid, (this.#labelled.get(pod.uid) ?? new Set<string>()).add(container));
    return placeOf(pod, container);
  }
}

function placeOf({ definition }: PodState, container: string) {
  return { container, pod: definition.name, namespace: definition.namespace };
}
