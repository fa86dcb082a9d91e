/** One container's verdict, as the guard refers to it. */
export interface Case {
  /** The pod's `namespace/name`. */
  readonly key: string;
  readonly uid: string;
  readonly container: string;
  readonly instance: number;
  readonly reachedAtMs: number;
}

/** Where a scope stands in a storm. */
export interface Storm {
  readonly trial: Trial;
  /** How many canaries have not healed. */
  readonly failures: number;
  /** When the trial reached its stage. */
  readonly sinceMs: number;
  /** Since then, too few have been failing to make a storm. */
  readonly calmSinceMs?: number;
}

export type Trial =
  /** The next restart is a canary. */
  | { readonly stage: "open" }
  | { readonly stage: "testing"; readonly canary: Case; readonly restarted: boolean }
  /** The last canary did not heal. The next is tried after a wait. */
  | { readonly stage: "waiting" }
  /** A canary healed, so restarts help, and the rest may follow. */
  | { readonly stage: "proven" };

/**
 * All that the guard has to remember; the rest it reads from the pods. It is plain JSON, and is
 * stored before any permit is sent, so that the next guard goes on where this one stood.
 */
export interface GuardMemory {
  /** Permits that their pods do not show yet. */
  readonly granted: readonly Case[];
  /** By the id of each scope that is in a storm. */
  readonly storms: Readonly<Record<string, Storm>>;
  /** The permits of the last minute, for the fleet-wide limit. */
  readonly recent: readonly {
    readonly atMs: number;
    readonly real: number;
    readonly observed: number;
  }[];
}

export const EMPTY_MEMORY: GuardMemory = { granted: [], storms: {}, recent: [] };
