import assert from "node:assert/strict";
import { test } from "node:test";
import { Registry } from "prom-client";
import { ProbeMetrics } from "../../src/metrics/probe-metrics.ts";
import { type ProbeResult, unknownResult } from "../../src/probes/job.ts";

const RESULTS: ProbeResult[] = [
  { id: 1, outcome: "success", message: "", durationMs: 3 },
  { id: 2, outcome: "failure", message: "refused", durationMs: 3 },
  unknownResult(3, "lost", "its thread has died"),
];

async function seriesOf(registry: Registry) {
  return (await registry.metrics()).match(/^\w+\{.*\}/gm);
}

for (const scope of ["fleet", "worker"] as const) {
  test(`every series of a ${scope} exists before its first probe`, async () => {
    const registry = new Registry();
    const metrics = new ProbeMetrics(registry, scope);
    const before = await seriesOf(registry);
    for (const kind of ["startup", "liveness", "readiness"] as const) {
      for (const result of RESULTS) metrics.count(kind, result);
    }
    assert.deepEqual(await seriesOf(registry), before);
  });
}
