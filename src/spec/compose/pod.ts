/** A service as a pod, to be simulated. It is never run: Docker runs its own healthchecks. */
import { type PodDefinition, type Probe, type ProbeKind, timingOf } from "../model.ts";
import { checksToFirstCounted, type Healthcheck, waitAfterCheckMs } from "./healthcheck.ts";
import type { ComposeService } from "./service.ts";

/** A probe in the place of Docker's check, whose pace no period can express. */
interface StandIn extends Probe {
  readonly standsFor: Healthcheck;
}

export function podOf(service: ComposeService): PodDefinition {
  const { name, healthcheck, labels } = service;
  const standIns = typeof healthcheck === "object" ? standInsFor(healthcheck) : {};
  // A liveness probe from labels does not wait for Docker's check to pass.
  if (labels.container.livenessProbe) delete standIns.startupProbe;
  return {
    namespace: service.project,
    name,
    runtime: "docker",
    ...(labels.overrides && { overrides: labels.overrides }),
    spec: {
      containers: [{ name, ...standIns, ...labels.container }],
      restartPolicy: "Always",
      terminationGracePeriodSeconds: service.stopGraceSeconds,
    },
  };
}

/** How long Docker waits after a check that ends at this age of the container. */
export function dockerWaitMs(probe: Probe, kind: ProbeKind, ageMs: number): number {
  const check = (probe as Partial<StandIn>).standsFor;
  return check && kind === "startup" ? waitAfterCheckMs(check, ageMs) : timingOf(probe).periodMs;
}

/** Docker's one check does the work of all three probes. */
function standInsFor(check: Healthcheck): Record<string, StandIn> {
  const probe: StandIn = {
    healthcheck: "alone",
    standsFor: check,
    exec: { command: check.command ?? ["HEALTHCHECK"] },
    periodMilliseconds: check.intervalMs,
    timeoutMilliseconds: check.timeoutMs,
    successThreshold: 1,
    failureThreshold: check.retries,
  };
  const firstWaitMs = waitAfterCheckMs(check, 0);
  const startupProbe: StandIn = {
    ...probe,
    initialDelayMilliseconds: firstWaitMs,
    periodMilliseconds: Math.min(firstWaitMs, check.intervalMs),
    failureThreshold: checksToFirstCounted(check) + check.retries - 1,
  };
  return { startupProbe, livenessProbe: probe, readinessProbe: probe };
}
