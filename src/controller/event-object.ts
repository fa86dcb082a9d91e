import type { Occurrence } from "../reducer/effects.ts";
import { reportRejected } from "../reducer/messages.ts";
import { roleOf } from "../reducer/queries/container.ts";
import type { PodState } from "../reducer/state.ts";
import type { PodRef } from "../spec/model.ts";
import { kubernetesTime } from "../status/time.ts";
import type { PodEvent } from "../store/event.ts";

/** An occurrence, and how often it has happened. */
export interface Counted {
  /** Orders a pod's events, and tells them apart. */
  readonly serial: number;
  readonly occurrence: Occurrence;
  readonly firstAtMs: number;
  readonly lastAtMs: number;
  readonly count: number;
}

const SOURCE = { component: "fleetprobe" } as const;

export function eventOf(pod: PodState, counted: Counted): PodEvent {
  const fieldPath = fieldPathOf(pod, counted.occurrence.container);
  return eventAbout(pod.definition, { uid: pod.uid, fieldPath }, counted);
}

/** A report can name a pod that does not exist, and its sender still has to be told. */
export function strayReportEvent(pod: PodRef, problem: string, nowMs: number): PodEvent {
  const times = { serial: nowMs * 1000, firstAtMs: nowMs, lastAtMs: nowMs };
  return eventAbout(pod, { uid: "" }, { ...times, occurrence: reportRejected(problem), count: 1 });
}

function eventAbout(
  { namespace, name }: PodRef,
  part: Pick<PodEvent["involvedObject"], "uid" | "fieldPath">,
  { serial, occurrence, firstAtMs, lastAtMs, count }: Counted,
): PodEvent {
  const { notable: _, ...fields } = occurrence;
  const firstTimestamp = kubernetesTime(firstAtMs);
  return {
    apiVersion: "v1",
    kind: "Event",
    metadata: {
      name: `${name}.${serial.toString(16)}`,
      namespace,
      creationTimestamp: firstTimestamp,
    },
    involvedObject: { apiVersion: "v1", kind: "Pod", namespace, name, ...part },
    source: SOURCE,
    ...fields,
    count,
    firstTimestamp,
    lastTimestamp: count === 1 ? firstTimestamp : kubernetesTime(lastAtMs),
  };
}

function fieldPathOf({ definition }: PodState, container: string | undefined): string | undefined {
  if (container === undefined) return undefined;
  const list = roleOf(definition, container) === "regular" ? "containers" : "initContainers";
  return `spec.${list}{${container}}`;
}
