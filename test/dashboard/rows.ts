import type { Hold } from "../../src/reducer/inputs.ts";
import type { PodSummary, Trouble } from "../../src/status/types.ts";

export const FAILING: Trouble = {
  container: "app",
  instance: 1,
  periodMs: 1000,
  timeoutMs: 1000,
  failingSinceMs: 0,
};

export function heldBy(reason: Hold["reason"]): Partial<PodSummary> {
  const verdict = { asking: true, reachedAtMs: 0, held: { reason, message: `by ${reason}` } };
  return { ready: false, status: "RestartHeld", troubles: [{ ...FAILING, verdict }] };
}

/** A healthy pod, unless the fields say otherwise. */
export function row(name: string, fields: Partial<PodSummary> = {}): PodSummary {
  return {
    namespace: "default",
    name,
    uid: name,
    runtime: "external",
    phase: "Running",
    status: "Running",
    ready: true,
    readyContainers: 1,
    containers: 1,
    restarts: 0,
    createdAtMs: 0,
    ...fields,
  };
}
