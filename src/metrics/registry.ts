import { collectDefaultMetrics, Gauge, Registry } from "prom-client";

/** A registry of this process's own, with Node's usual figures for CPU, memory and handles. */
export function processRegistry(): Registry {
  const registry = new Registry();
  // The default of 10 ms would wake an idle process a hundred times a second.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
  return registry;
}

/** A gauge that is read when it is scraped. */
export function addGauge(registry: Registry, name: string, help: string, read: () => number): void {
  const collect = () => gauge.set(read());
  const gauge: Gauge = new Gauge({ name, help, registers: [registry], collect });
}
