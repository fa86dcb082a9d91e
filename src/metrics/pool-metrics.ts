import type { Worker } from "node:worker_threads";
import { Counter, type Registry } from "prom-client";
import type { Capacity } from "../dispatch/limits.ts";
import { addGauge, addGauges } from "./registry.ts";

export interface WatchedPool {
  readonly capacity: Capacity;
  inFlight(): Capacity;
  threads(): readonly Worker[];
}

/** How much of its probe threads a process uses. */
export function addPoolMetrics(registry: Registry, pool: WatchedPool): void {
  addGauge(registry, "fleetprobe_pool_threads", "Probe threads.", () => pool.threads().length);
  addGauges(registry, {
    name: "fleetprobe_pool_in_flight",
    help: "Probes that the threads of this process have been given.",
    label: "kind",
    read: () => ({ ...pool.inFlight() }),
  });
  addGauges(registry, {
    name: "fleetprobe_pool_capacity",
    help: "How many probes the threads of this process may be given at once.",
    label: "kind",
    read: () => ({ ...pool.capacity }),
  });

  const countedMs = new WeakMap<Worker, number>();
  const busy: Counter = new Counter({
    name: "fleetprobe_pool_busy_seconds_total",
    help: "Time that the probe threads spent working, and not waiting.",
    registers: [registry],
    collect() {
      for (const thread of pool.threads()) {
        const { active } = thread.performance.eventLoopUtilization();
        busy.inc(Math.max(active - (countedMs.get(thread) ?? 0), 0) / 1000);
        countedMs.set(thread, active);
      }
    },
  });
}
