import { setTimeout as sleep } from "node:timers/promises";
import { MAX_TIMER_MS } from "../../support/clock.ts";

/** Resolves after that time, or as soon as the signal aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return sleep(Math.min(Math.max(ms, 0), MAX_TIMER_MS), undefined, { signal }).catch(() => {});
}
