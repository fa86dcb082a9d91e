import type { Cause, Container, Draft } from "../draft.ts";
import { normal, notable, TERMINATION_CAUSES } from "../messages.ts";
import { healthOf, isReady } from "../queries/container.ts";
import type { Run, Stopping, StopStep } from "../state.ts";

export interface StopOrder {
  readonly cause: Cause;
  readonly graceMs: number;
  readonly ownGrace?: true;
  readonly afterExit?: Stopping["afterExit"];
}

/** What a run becomes when its stop begins. Readiness carries over, and goes on being probed. */
export function stoppingFrom(run: Run, order: StopOrder, step: StopStep, nowMs: number): Stopping {
  const health = healthOf(run);
  // A container that was unready for a failed liveness probe does not turn ready by stopping.
  const condemned = health?.started && health.ready && !isReady(run);
  return {
    phase: "stopping",
    startedAtMs: "startedAtMs" in run ? run.startedAtMs : nowMs,
    health: condemned ? { ...health, ready: false } : health,
    beganAtMs: nowMs,
    graceMs: order.graceMs,
    ownGrace: order.ownGrace,
    step,
    afterExit: order.afterExit ?? "stay",
  };
}

/** The stop that the pod's termination orders, with the grace that is left of it. */
export function terminationOrder({ pod, nowMs }: Draft): StopOrder {
  if (!pod.termination) throw new Error("the pod is not terminating");
  const { cause, beganAtMs, graceMs } = pod.termination;
  return { cause: TERMINATION_CAUSES[cause], graceMs: Math.max(beganAtMs + graceMs - nowMs, 0) };
}

export function noteStopping(draft: Draft, container: Container): void {
  draft.note(container, notable(normal("Killing", `Stopping container ${container.name}`)));
}
