import type { Pause } from "../reducer/pauses.ts";

/** A pause as the API gives it. */
export interface PauseObject
  extends Pick<Pause, "id" | "what" | "namespace" | "pod" | "container" | "reason"> {
  readonly selector?: string;
  /** It names nothing, so it covers every pod. */
  readonly all?: true;
  readonly createdAt: string;
  readonly expiresAt?: string;
}

export function pauseObject({ selector, createdAtMs, expiresAtMs, ...same }: Pause): PauseObject {
  const named = same.namespace ?? same.pod ?? same.container ?? selector;
  return {
    ...same,
    selector: selector?.text,
    all: named === undefined || undefined,
    createdAt: new Date(createdAtMs).toISOString(),
    expiresAt: expiresAtMs === undefined ? undefined : new Date(expiresAtMs).toISOString(),
  };
}
