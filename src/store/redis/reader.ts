import type { Redis } from "ioredis";
import type { Action } from "../../reducer/effects.ts";
import type { PodState } from "../../reducer/state.ts";
import type { PodSummary } from "../../status/types.ts";
import { UnavailableError } from "../../support/errors.ts";
import type { Pulse } from "../../support/pulse.ts";
import type { PodEvent } from "../event.ts";
import type { IncidentArchive } from "../incidents/archive.ts";
import { shardOf } from "../shards.ts";
import type { KeyRange, PodChange, StoredPod, StoreReader } from "../store.ts";
import { RedisFeed } from "./feed.ts";
import type { Keys } from "./keys.ts";
import { orUnavailable, transact } from "./replies.ts";
import { runScript } from "./scripts.ts";

const SCAN_COUNT = 500;

/** An absent pod would be taken for a deleted one, so nothing is answered meanwhile. */
const NOT_RESTORED = "the controllers have not yet stored the whole fleet in Redis";

export class RedisReader implements StoreReader {
  readonly actions: RedisFeed<Action>;
  readonly events: RedisFeed<PodEvent>;
  readonly changes: RedisFeed<PodChange>;
  readonly incidents: IncidentArchive;
  readonly #redis: Redis;
  readonly #keys: Keys;

  constructor(redis: Redis, keys: Keys, mayHaveGrown: Pulse, incidents: IncidentArchive) {
    this.#redis = redis;
    this.#keys = keys;
    this.incidents = incidents;
    this.actions = new RedisFeed(redis, keys, "actions", mayHaveGrown);
    this.events = new RedisFeed(redis, keys, "events", mayHaveGrown);
    this.changes = new RedisFeed(redis, keys, "changes", mayHaveGrown);
  }

  async read(podKeys: readonly string[]): Promise<(StoredPod | undefined)[]> {
    const commands = this.#redis.multi().hmget(this.#keys.meta, "epoch", "restoredEpoch");
    for (const key of podKeys) commands.hget(this.#keys.shard(shardOf(key)), key);
    const [epochs, ...values] = await transact(commands);

    const [epoch, restoredEpoch] = epochs as (string | null)[];
    if (!epoch || epoch !== restoredEpoch) throw new UnavailableError(NOT_RESTORED);
    return values.map((value) => (typeof value === "string" ? parseStoredPod(value) : undefined));
  }

  async scan({ prefix, after, limit }: KeyRange): Promise<PodSummary[]> {
    const { meta, index, summaries } = this.#keys;
    const from = after !== undefined && after >= prefix ? `(${after}` : `[${prefix}`;
    // Names are ASCII, so every key with the prefix sorts below this.
    const to = `(${prefix}\x7f`;
    const reply = runScript(this.#redis, "scan", [meta, index, summaries], [from, to, limit]);
    const rows = (await orUnavailable(reply)) as string[] | null;
    if (!rows) throw new UnavailableError(NOT_RESTORED);
    return rows.map((row) => JSON.parse(row) as PodSummary);
  }

  async eventsOf(key: string): Promise<PodEvent[]> {
    const values = await orUnavailable(this.#redis.hvals(this.#keys.podEvents(key)));
    const events = values.map((value) => JSON.parse(value) as PodEvent);
    return events.sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  }

  /** All that one shard holds, for its owner. The values are for `parseStoredPod`. */
  async shardContents(shard: number): Promise<Map<string, string>> {
    const contents = new Map<string, string>();
    let cursor = "0";
    do {
      const page = this.#redis.hscan(this.#keys.shard(shard), cursor, "COUNT", SCAN_COUNT);
      const [next, fields] = await orUnavailable(page);
      for (let index = 0; index < fields.length; index += 2) {
        contents.set(fields[index] as string, fields[index + 1] as string);
      }
      cursor = next;
    } while (cursor !== "0");
    return contents;
  }

  podCount(): Promise<number> {
    return orUnavailable(this.#redis.hlen(this.#keys.summaries));
  }
}

export function parseStoredPod(value: string): StoredPod {
  const space = value.indexOf(" ");
  const pod = JSON.parse(value.slice(space + 1)) as PodState;
  return { revision: Number(value.slice(0, space)), pod };
}
