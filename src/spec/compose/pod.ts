/** A service as a pod, to be simulated. It is never run: Docker runs its own healthchecks. */
import type { ContainerSpec, PodDefinition, Probe } from "../model.ts";
import { type Healthcheck, lastChanceMs } from "./healthcheck.ts";
import type { ComposeService } from "./service.ts";

export function podOf(service: ComposeService): PodDefinition {
  const { name, healthcheck, labels } = service;
  const standIns = typeof healthcheck === "object" ? probesLike(healthcheck) : {};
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

/** Docker's one check does the work of all three probes. */
function probesLike(check: Healthcheck): Omit<ContainerSpec, "name"> {
  const probe: Probe = {
    exec: { command: check.command ?? ["HEALTHCHECK"] },
    healthcheck: "alone",
    periodMilliseconds: check.intervalMs,
    timeoutMilliseconds: check.timeoutMs,
    successThreshold: 1,
    failureThreshold: check.retries,
  };
  const startingMs = check.startPeriodMs > 0 ? check.startIntervalMs : check.intervalMs;
  const startupProbe: Probe = {
    ...probe,
    initialDelayMilliseconds: startingMs,
    periodMilliseconds: startingMs,
    failureThreshold: Math.ceil(lastChanceMs(check) / startingMs),
  };
  return { startupProbe, livenessProbe: probe, readinessProbe: probe };
}
