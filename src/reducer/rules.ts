import type { PodDefinition } from "../spec/model.ts";
import type { Pause } from "./pauses.ts";
import type { ContainerState } from "./state.ts";

/** What the rules depend on that is not part of a pod's spec. */
export interface Rules {
  readonly backoff: {
    readonly firstWaitMs: number;
    readonly maxWaitMs: number;
    /** A container that has run this long since its last restart begins afresh. */
    readonly resetAfterMs: number;
  };
  /** How long past its grace period a subscriber has to report a restart. */
  readonly confirmationMs: number;
  /** The most restarts of one container until its back-off is reset. */
  readonly restartLimit: number;
  /** How many passes in a row show that a restarted container has healed. */
  readonly healPasses: number;
  /** Events say what would have been done, and no restart or stop is published. */
  readonly observe: boolean;
  /** Those in force now. */
  readonly pauses: readonly Pause[];
}

export const DEFAULT_RULES: Rules = {
  backoff: { firstWaitMs: 10_000, maxWaitMs: 300_000, resetAfterMs: 600_000 },
  confirmationMs: 60_000,
  restartLimit: Infinity,
  healPasses: 3,
  observe: false,
  pauses: [],
};

/** A pod can ask to be only observed, but not to be acted on by an engine that only observes. */
export function rulesFor({ overrides }: PodDefinition, rules: Rules): Rules {
  if (!overrides) return rules;
  const { backoff } = rules;
  return {
    ...rules,
    observe: rules.observe || overrides.observe === true,
    restartLimit: overrides.restartLimit ?? rules.restartLimit,
    backoff: {
      firstWaitMs: overrides.backoff?.firstWaitMs ?? backoff.firstWaitMs,
      maxWaitMs: overrides.backoff?.maxWaitMs ?? backoff.maxWaitMs,
      resetAfterMs: overrides.backoff?.resetAfterMs ?? backoff.resetAfterMs,
    },
  };
}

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
