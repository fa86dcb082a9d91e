import { EVENT_RETENTION, type Retentions } from "../../src/store/store.ts";

/** More than any test fills, but for the number of actions if that is given. */
export function retentions(maxActions = EVENT_RETENTION.maxEntries): Retentions {
  return { actions: { maxAgeMs: Infinity, maxEntries: maxActions }, events: EVENT_RETENTION };
}
