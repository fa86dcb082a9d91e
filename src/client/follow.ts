import { entryId } from "../store/feed.ts";
import { transact } from "./link.ts";
import {
  decode,
  headOf,
  type Meta,
  noticeOfJump,
  positionBefore,
  positionOf,
  type RawEntry,
  type Reader,
  startOf,
} from "./stream.ts";
import type { Entry, Notice } from "./types.ts";

const BATCH_ENTRIES = 256;

/** Reads a whole stream, in order, keeping its place in memory. */
export async function* follow<T>(
  reader: Reader,
  after: string | undefined,
): AsyncGenerator<Entry<T> | Notice> {
  const { link, keys, stream, signal } = reader;
  let seen = await startOf(reader, after);

  while (!signal.aborted) {
    // In one step, so that a head with no entries before it can only mean that they are gone.
    const [meta, entries] = await link.run((redis) => {
      const multi = redis.multi().hgetall(keys.meta);
      multi.xrange(keys[stream], `(${entryId(seen)}`, "+", "COUNT", BATCH_ENTRIES);
      return transact<[Meta, RawEntry[]]>(multi);
    }, signal);
    const head = headOf(meta, stream);

    for (const entry of entries) {
      const notice = noticeOfJump(seen, positionBefore(entry[0]));
      if (notice) yield notice;
      if (signal.aborted) return;
      yield decode<T>(entry);
      if (signal.aborted) return;
      seen = positionOf(entry[0]);
    }
    if (entries.length > 0) continue;

    const notice = head && noticeOfJump(seen, head);
    if (notice) yield notice;
    seen = head ?? seen;
    await reader.waiter.waitAfter(seen);
  }
}
