import { collectDefaultMetrics, Gauge, Registry } from "prom-client";

/** A registry of this process's own, with Node's usual figures for CPU, memory and handles. */
export function processRegistry(): Registry {
  const registry = new Registry();
  // The default of 10 ms would wake an idle process a hundred times a second.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
  // Gauges named like counters, which promtool refuses. Each is the sum of another that stays.
  for (const what of ["handles", "requests", "resources"]) {
    registry.removeSingleMetric(`nodejs_active_${what}_total`);
  }
  return registry;
}

/** A gauge that is read when it is scraped. */
export function addGauge(registry: Registry, name: string, help: string, read: () => number): void {
  const collect = () => gauge.set(read());
  const gauge: Gauge = new Gauge({ name, help, registers: [registry], collect });
}

export interface GaugeFamily {
  readonly name: string;
  readonly help: string;
  readonly label: string;
  /** A number for each value of the label. */
  read(): Readonly<Record<string, number>>;
}

export function addGauges(registry: Registry, { name, help, label, read }: GaugeFamily): void {
  function collect(): void {
    for (const [value, amount] of Object.entries(read())) gauge.set({ [label]: value }, amount);
  }
  const gauge: Gauge = new Gauge({
    name,
    help,
    labelNames: [label],
    registers: [registry],
    collect,
  });
}
