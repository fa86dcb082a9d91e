import { STEWARD_LEASE } from "../../store/redis/beat.ts";
import type { Link } from "../link.ts";

/**
 * Calls back for each term in which this controller holds the steward's lease. The signal aborts
 * when the term ends, and a write that checks the token cannot be made by an earlier steward.
 */
export function whileSteward(
  { membership }: Link,
  serve: (signal: AbortSignal, token: string) => void,
): void {
  let term: { readonly token: string; readonly end: AbortController } | undefined;

  membership.leaving.addEventListener("abort", () => term?.end.abort());
  membership.on("view", ({ leases }) => {
    const lease = leases.get(STEWARD_LEASE);
    const isOurs = lease?.holder === membership.id && !membership.leaving.aborted;
    const token = isOurs ? lease.token : undefined;
    if (token === term?.token) return;

    term?.end.abort();
    term = token === undefined ? undefined : { token, end: new AbortController() };
    if (term) serve(term.end.signal, term.token);
  });
}
