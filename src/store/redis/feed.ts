import type { Redis } from "ioredis";
import { UnavailableError } from "../../support/errors.ts";
import type { Pulse } from "../../support/pulse.ts";
import {
  type EntryId,
  entryId,
  type Feed,
  type FeedItem,
  type Position,
  parseEntryId,
} from "../feed.ts";
import type { Keys } from "./keys.ts";
import { orUnavailable, transact } from "./replies.ts";

const MAX_BATCH = 500;

type StreamName = "actions" | "events" | "changes";
type StreamEntry = [id: string, fields: string[]];

/** Where a reader is. Without a number it has seen nothing of the epoch, and so missed nothing. */
interface Cursor {
  epoch: number;
  number?: number;
}

/** A stream, read on the shared connection: followers wait for a nudge instead of blocking. */
export class RedisFeed<T> implements Feed<T> {
  readonly #redis: Redis;
  readonly #keys: Keys;
  readonly #name: StreamName;
  readonly #mayHaveGrown: Pulse;

  constructor(redis: Redis, keys: Keys, name: StreamName, mayHaveGrown: Pulse) {
    this.#redis = redis;
    this.#keys = keys;
    this.#name = name;
    this.#mayHaveGrown = mayHaveGrown;
  }

  async head(): Promise<EntryId> {
    const reply = await orUnavailable(this.#redis.hmget(this.#keys.meta, "epoch", this.#name));
    return entryId(headOf(reply));
  }

  async latest(count: number): Promise<T[]> {
    const stream = this.#keys[this.#name];
    const entries = await orUnavailable(this.#redis.xrevrange(stream, "+", "-", "COUNT", count));
    return entries.reverse().map((entry) => valueIn<T>(entry));
  }

  async *follow(after: EntryId | "oldest", signal: AbortSignal): AsyncIterable<FeedItem<T>[]> {
    const cursor: Cursor = { ...(parseEntryId(after) ?? { epoch: 0 }) };
    while (!signal.aborted) {
      const seen = this.#mayHaveGrown.count;
      // An outage only keeps the reader waiting. If it lost anything, the ids will show that.
      const items = await this.#readAfter(cursor).catch(nothingIfUnavailable);
      if (items.length > 0) yield items;
      if (items.length < MAX_BATCH) await this.#mayHaveGrown.after(seen, signal);
    }
  }

  /** Moves the cursor past what it returns. */
  async #readAfter(cursor: Cursor): Promise<FeedItem<T>[]> {
    const from = `${cursor.epoch}-${(cursor.number ?? -1) + 1}`;
    const [meta, entries] = (await transact(
      this.#redis
        .multi()
        .hmget(this.#keys.meta, "epoch", this.#name)
        .xrange(this.#keys[this.#name], from, "+", "COUNT", MAX_BATCH),
    )) as [(string | null)[], StreamEntry[]];

    const head = headOf(meta);
    if (entries.length === 0) return catchUp(cursor, head);
    return entries.flatMap((entry): FeedItem<T>[] => {
      const position = parseEntryId(entry[0]) as Position;
      const notice = noticeBefore(cursor, position);
      Object.assign(cursor, position);
      return [...notice, { type: "entry", id: entry[0], value: valueIn<T>(entry) }];
    });
  }
}

function noticeBefore(cursor: Cursor, next: Position): FeedItem<never>[] {
  if (cursor.epoch === 0) return [];
  if (cursor.epoch !== next.epoch) return [{ type: "epoch", epoch: next.epoch }];
  const missed = next.number - (cursor.number ?? next.number) - 1;
  return missed > 0 ? [{ type: "gap", missed }] : [];
}

/** The stream has nothing after the cursor, so a head that lies elsewhere means a loss. */
function catchUp(cursor: Cursor, head: Position): FeedItem<never>[] {
  const { epoch, number = head.number } = cursor;
  if (epoch !== 0 && (epoch !== head.epoch || number > head.number)) {
    Object.assign(cursor, { epoch: head.epoch, number: undefined });
    return [{ type: "epoch", epoch: head.epoch }];
  }
  Object.assign(cursor, head);
  return number < head.number ? [{ type: "gap", missed: head.number - number }] : [];
}

function headOf([epoch, number]: readonly (string | null)[]): Position {
  if (!epoch) throw new UnavailableError("Redis is empty, and no epoch has begun yet");
  return { epoch: Number(epoch), number: Number(number) };
}

function valueIn<T>([, fields]: StreamEntry): T {
  return JSON.parse(fields[1] as string) as T;
}

function nothingIfUnavailable(error: unknown): never[] {
  if (error instanceof UnavailableError) return [];
  throw error;
}
