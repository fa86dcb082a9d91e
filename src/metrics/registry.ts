import { collectDefaultMetrics, Registry } from "prom-client";

/** A registry of this process's own, with Node's usual figures for CPU, memory and handles. */
export function processRegistry(): Registry {
  const registry = new Registry();
  // The default of 10 ms would wake an idle process a hundred times a second.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
  return registry;
}
