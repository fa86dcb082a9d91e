import type { Observation } from "./job.ts";

/** A handler's work on the network. It knows nothing of deadlines, stalls or name resolution. */
export interface Check {
  /** Closes whatever is open. Nothing is reported afterwards. Safe to call at any time. */
  cancel(): void;
  /** What to say if the time runs out now. `within` is the timeout, as in "1s". */
  describeTimeout(within: string): string;
}

/** Hears what a check saw, at most once. */
export interface Observer {
  observe(observation: Observation): void;
}
