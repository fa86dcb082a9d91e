import type { PodState } from "./state.ts";

/**
 * Brings every stored moment that lies in the future back to now. After the clock was set back,
 * no wait is then longer than its full length. Returns the same object if there is none.
 */
export function clampMoments(pod: PodState, nowMs: number): PodState {
  return clamp(pod, nowMs) as PodState;
}

function clamp(value: unknown, nowMs: number): unknown {
  if (typeof value !== "object" || value === null) return value;

  let copy: object | undefined;
  for (const [key, field] of Object.entries(value)) {
    if (key === "definition") continue;
    const isMoment = key.endsWith("AtMs") && typeof field === "number";
    const clamped = isMoment ? Math.min(field, nowMs) : clamp(field, nowMs);
    if (clamped === field) continue;
    copy ??= Array.isArray(value) ? [...value] : { ...value };
    Reflect.set(copy, key, clamped);
  }
  return copy ?? value;
}
