import type { ContainerState } from "./state.ts";

/** The numbers in the rules that are not part of a pod's spec. */
export interface Rules {
  readonly backoff: {
    readonly firstWaitMs: number;
    readonly maxWaitMs: number;
    /** A container that has run this long since its last restart begins afresh. */
    readonly resetAfterMs: number;
  };
  /** How long past its grace period a subscriber has to report a restart. */
  readonly confirmationMs: number;
}

export const DEFAULT_RULES: Rules = {
  backoff: { firstWaitMs: 10_000, maxWaitMs: 300_000, resetAfterMs: 600_000 },
  confirmationMs: 60_000,
};

/** The restarts that still count against a container that fails now. */
export function recentRestarts(container: ContainerState, nowMs: number, rules: Rules): number {
  const { backoff } = container;
  if (!backoff || nowMs - backoff.restartedAtMs > rules.backoff.resetAfterMs) return 0;
  return backoff.restarts;
}

/** The first restart is immediate. Each later one waits twice as long, up to the cap. */
export function backoffWaitMs(restarts: number, rules: Rules): number {
  if (restarts === 0) return 0;
  return Math.min(rules.backoff.firstWaitMs * 2 ** (restarts - 1), rules.backoff.maxWaitMs);
}
