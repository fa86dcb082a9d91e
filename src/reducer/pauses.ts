import { type Requirement, selects } from "../spec/label-selector.ts";
import type { PodDefinition } from "../spec/model.ts";

/** An operator's pause. It covers what matches all that it names, so with nothing named, everything. */
export interface Pause {
  readonly id: string;
  /** Without probes there is no evidence, so a pause of probing pauses restarts too. */
  readonly what: "restarts" | "probing";
  readonly namespace?: string;
  readonly pod?: string;
  readonly container?: string;
  readonly selector?: { readonly text: string; readonly requirements: readonly Requirement[] };
  readonly reason?: string;
  readonly createdAtMs: number;
  readonly expiresAtMs?: number;
}

export function coversPod(pause: Pause, pod: PodDefinition): boolean {
  return (
    (pause.namespace === undefined || pause.namespace === pod.namespace) &&
    (pause.pod === undefined || pause.pod === pod.name) &&
    (pause.selector === undefined || selects(pause.selector.requirements, pod.labels))
  );
}

/** The first of the pauses in force that stops this for the container. */
export function pauseOf(
  pauses: readonly Pause[],
  what: Pause["what"],
  pod: PodDefinition,
  container: string,
): Pause | undefined {
  return pauses.find(
    (pause) =>
      (what === "restarts" || pause.what === "probing") &&
      (pause.container === undefined || pause.container === container) &&
      coversPod(pause, pod),
  );
}

export function describePause({ what, id, reason }: Pause): string {
  return `${what} ${what === "probing" ? "is" : "are"} paused by pause ${id}${reason ? ` (${reason})` : ""}`;
}
