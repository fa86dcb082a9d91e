import type { HttpRules } from "./http/rules.ts";
import type { GrpcTarget, HttpTarget, TcpTarget } from "./job.ts";
import type { Security } from "./net/connection.ts";
import type { Sighting } from "./observation.ts";

/** A target whose options have been prepared. One that has none is ready as it is. */
export type Ready<Target> = Target & { readonly security?: Security };
export type ReadyHttpTarget = Ready<HttpTarget> & { readonly rules?: HttpRules };
export type ReadyTarget = ReadyHttpTarget | Ready<TcpTarget> | Ready<GrpcTarget>;

/** A handler's work on the network. It knows nothing of deadlines, stalls or name resolution. */
export interface Check {
  /** Closes whatever is open. Nothing is reported afterwards. Safe to call at any time. */
  cancel(): void;
  /** What has been seen if the time runs out now. `within` is the timeout, as in "1s". */
  atTimeout(within: string): Sighting;
}

/** Hears what a check saw, at most once. */
export interface Observer {
  observe(sighting: Sighting): void;
}
