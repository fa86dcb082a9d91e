import { setTimeout as sleep } from "node:timers/promises";
import type { Feed, FeedItem } from "../../store/feed.ts";
import type { View } from "./view.ts";

const CATCH_UP_POLL_MS = 10;

/** Follows a feed from now on. The next batch is not read until `show` has dealt with the last. */
export async function tail<T>(
  feed: Feed<T>,
  show: (batch: readonly FeedItem<T>[]) => Promise<void> | void,
): Promise<View> {
  const ending = new AbortController();
  let shown = await feed.head();

  async function follow(): Promise<void> {
    for await (const batch of feed.follow(shown, ending.signal)) {
      await show(batch);
      shown = batch.findLast((item) => item.type === "entry")?.id ?? shown;
    }
  }
  void follow();

  return {
    async close(timeoutMs) {
      const deadlineMs = performance.now() + timeoutMs;
      while (shown !== (await feed.head()) && performance.now() < deadlineMs) {
        await sleep(CATCH_UP_POLL_MS);
      }
      ending.abort();
    },
  };
}
