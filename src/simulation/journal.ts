/** What a simulation leaves behind. Times count from its start. */
import type { Action } from "../reducer/effects.ts";
import type { PodObject, PodSummary } from "../status/types.ts";
import type { PodEvent } from "../store/event.ts";

export interface Line {
  readonly atMs: number;
  readonly text: string;
}

/** The pod as one write stored it. */
export interface Snapshot {
  readonly atMs: number;
  readonly gone: boolean;
  readonly summary: PodSummary;
  readonly pod: PodObject;
}

export interface Journal {
  readonly lines: Line[];
  readonly snapshots: Snapshot[];
}

export function describeAction(action: Action): string {
  const { type, container, instance, reason, gracePeriodSeconds } = action;
  const grace = gracePeriodSeconds === undefined ? "" : ` grace ${gracePeriodSeconds}`;
  return `action ${type} ${container}#${instance} ${reason}${grace}`;
}

export function describeEvent(event: PodEvent): string {
  const { reason, container, instance, probe, failures, threshold, outcome, count } = event;
  return [
    `event ${reason}`,
    container && `${container}#${instance}`,
    outcome && `[${probe} ${failures}/${threshold} ${outcome}]`,
    event.message,
    count > 1 && `(x${count})`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function printLines(lines: readonly Line[]): string {
  return lines
    .map(({ atMs, text }) => `${(atMs / 1000).toFixed(2).padStart(8)}s ${text}`)
    .join("\n");
}
