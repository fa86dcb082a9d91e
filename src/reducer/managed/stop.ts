/** Stopping a managed container: preStop, a sidecar's wait, the stop signal, the kill. */
import type { Container, Draft } from "../draft.ts";
import {
  noteStopping,
  type StopOrder,
  stoppingFrom,
  terminationOrder,
} from "../lifecycle/stopping.ts";
import { killingToRestart, warning } from "../messages.ts";
import { isAlive } from "../queries/container.ts";
import type { Stopping } from "../state.ts";

export function beginStop(draft: Draft, container: Container, order: StopOrder): void {
  const type = order.afterExit === "restart" ? "restart" : "stop";
  // Where the exit code decides what follows, the action has to wait for it.
  if (order.afterExit !== "policy") draft.publish(container, type, order.cause, order);

  const hook = order.graceMs > 0 ? draft.spec(container).lifecycle?.preStop : undefined;
  const step = { name: "preStop", sleepMs: hook?.sleep && hook.sleep.seconds * 1000 } as const;
  draft.move(container, stoppingFrom(container.run, order, step, draft.nowMs));

  if (!hook) onPreStopEnded(draft, container, false);
  else if (hook.tcpSocket) onPreStopEnded(draft, container, true);
  else if (!hook.sleep) draft.command(container, { type: "hook", hook: "preStop" });
}

export function stopForTermination(draft: Draft, container: Container): void {
  noteStopping(draft, container);
  beginStop(draft, container, terminationOrder(draft));
}

export function stopForNewCommand(draft: Draft, container: Container): void {
  const message = `Container ${container.name} definition changed, will be restarted`;
  draft.note(container, killingToRestart(message));
  beginStop(draft, container, {
    cause: { reason: "DefinitionChanged", message },
    graceMs: draft.pod.definition.spec.terminationGracePeriodSeconds * 1000,
    afterExit: "restart",
  });
}

export function onPreStopEnded(draft: Draft, container: Container, failed: boolean): void {
  const { run } = container;
  if (run.phase !== "stopping" || run.step.name !== "preStop") return;
  if (failed) draft.note(container, warning("FailedPreStopHook", "PreStopHook failed"));
  draft.move(container, { ...run, step: { name: "queued" } });
}

/** Signals each container whose preStop is over, unless it is a sidecar that is still needed. */
export function signalQueued(draft: Draft): void {
  for (const container of draft.pod.containers) {
    const { run } = container;
    if (run.phase !== "stopping" || run.step.name !== "queued") continue;
    if (!isStillNeeded(draft, container)) signal(draft, container, run);
  }
}

/** When a pod ends, its sidecars go last, in the reverse of the order they started in. */
function isStillNeeded(draft: Draft, container: Container): boolean {
  const { containers, termination } = draft.pod;
  if (!termination || draft.role(container) !== "sidecar") return false;
  const later = containers.slice(containers.indexOf(container) + 1);
  return later.some((other) => draft.role(other) !== "init" && isAlive(other.run));
}

export function signal(draft: Draft, container: Container, run: Stopping): void {
  draft.move(container, { ...run, step: { name: "signalled", signalledAtMs: draft.nowMs } });
  draft.command(container, { type: "signal" });
}

export function kill(draft: Draft, container: Container, run: Stopping): void {
  draft.move(container, { ...run, step: { name: "killed", killedAtMs: draft.nowMs } });
  draft.command(container, { type: "kill" });
}

/** The pod's grace ran out before the runtime said that it had started the container. */
export function abandonLaunch(draft: Draft, container: Container): void {
  const order = terminationOrder(draft);
  draft.publish(container, "stop", order.cause, order);
  kill(draft, container, stoppingFrom(container.run, order, { name: "queued" }, draft.nowMs));
}
