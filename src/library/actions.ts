import type { Action } from "../reducer/effects.ts";
import type { Feed } from "../store/feed.ts";
import { plural } from "../support/text.ts";

/** From the oldest that is kept, so that none slips by between an apply and the loop after it. */
export async function* followActions(
  feed: Feed<Action>,
  signal: AbortSignal,
): AsyncGenerator<Action> {
  for await (const items of feed.follow("oldest", signal)) {
    for (const item of items) {
      if (signal.aborted) return;
      if (item.type === "gap") throw new Error(`${plural(item.missed, "action")} expired unread`);
      if (item.type === "entry") yield item.value;
    }
  }
}
