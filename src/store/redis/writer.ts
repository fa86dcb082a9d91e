import type { Redis } from "ioredis";
import {
  filingOf,
  MAX_ENTRIES_FOR_REPEATS,
  MAX_INCIDENTS_PER_CONTAINER,
  maxUnacted,
} from "../incidents/archive.ts";
import { shardOf } from "../shards.ts";
import {
  CHANGE_RETENTION,
  INCIDENT_RETENTION,
  MAX_EVENTS_PER_POD,
  type Retentions,
  type StoreWriter,
  type Write,
  type WriteResult,
} from "../store.ts";
import { WRITER_TTL_MS } from "./beat.ts";
import { expiringByRedis, summaryByRedis } from "./expiry.ts";
import type { Keys } from "./keys.ts";
import { runScript } from "./scripts.ts";

/** What entitles a controller to write. It is asked afresh for every try. */
export interface Standing {
  readonly id: string;
  epoch(): number;
  /** How far Redis' clock is ahead of the one that the controller goes by. */
  redisAheadMs(): number;
  tokenOf(shard: number): string | undefined;
  /** Resolves when a commit that did not go through is worth another try, or to false if never. */
  recovered(error?: unknown): Promise<boolean>;
}

export class RedisWriter implements StoreWriter {
  readonly #redis: Redis;
  readonly #keys: Keys;
  readonly #standing: Standing;
  readonly #retention: Retentions;
  #commits = 0;
  #latest: Promise<unknown> = Promise.resolve();

  constructor(redis: Redis, keys: Keys, standing: Standing, retention: Retentions) {
    this.#redis = redis;
    this.#keys = keys;
    this.#standing = standing;
    this.#retention = retention;
  }

  /** How many commits Redis has confirmed. If it ever knows of fewer, it has been rolled back. */
  get commits(): number {
    return this.#commits;
  }

  commit(writes: readonly Write[]): Promise<WriteResult[]> {
    const committed = this.#latest.then(() => this.#commitUntilStored(writes));
    this.#latest = committed;
    return committed;
  }

  /** Drops what has outlived its retention. The count is held down by each commit. */
  async trimByAge(): Promise<void> {
    const { actions, events, changes } = this.#keys;
    const ages = [
      [actions, this.#retention.actions],
      [events, this.#retention.events],
      [changes, CHANGE_RETENTION],
    ] as const;
    for (const [stream, { maxAgeMs }] of ages) {
      await runScript(this.#redis, "trim", [stream, this.#keys.marks(stream)], [maxAgeMs]);
    }
  }

  /** Every try carries the same number, so one whose answer was lost is not stored twice. */
  async #commitUntilStored(writes: readonly Write[]): Promise<WriteResult[]> {
    for (;;) {
      let failure: unknown;
      const reply = await this.#send(writes).catch((error) => {
        failure = error;
      });
      if (typeof reply === "string" && reply !== "stale") {
        this.#commits++;
        return reply.split(" ").map((result) => (result === "fenced" ? result : Number(result)));
      }
      if (!(await this.#standing.recovered(failure))) return writes.map(() => "fenced");
    }
  }

  #send(writes: readonly Write[]): Promise<unknown> {
    const { meta, leases, summaries, index, changes, actions, events } = this.#keys;
    const writer = this.#keys.writer(this.#standing.id);
    const head = [
      this.#standing.epoch(),
      this.#commits + 1,
      this.#keys.committed,
      CHANGE_RETENTION.maxEntries,
      this.#retention.actions.maxEntries,
      this.#retention.events.maxEntries,
      MAX_EVENTS_PER_POD,
      this.#retention.events.maxAgeMs,
      WRITER_TTL_MS,
      ...this.#incidentArguments(),
    ];
    const scriptKeys = [meta, leases, summaries, index, changes, actions, events, writer];
    const args = [...head, ...writes.flatMap((write) => this.#argumentsOf(write))];
    return runScript(this.#redis, "commit", scriptKeys, args);
  }

  #incidentArguments(): (string | number)[] {
    const retention = this.#retention.incidents ?? INCIDENT_RETENTION;
    return [
      this.#keys.incidents,
      this.#keys.unactedIncidents,
      this.#keys.incident(""),
      this.#keys.podIncidents(""),
      retention.maxAgeMs,
      retention.maxEntries,
      maxUnacted(retention),
      MAX_INCIDENTS_PER_CONTAINER,
      MAX_ENTRIES_FOR_REPEATS,
    ];
  }

  #argumentsOf(write: Write): (string | number)[] {
    const { key, baseRevision, change, actions, events, incidents = [] } = write;
    const shard = shardOf(key);
    const aheadMs = this.#standing.redisAheadMs();
    return [
      shard,
      `${this.#standing.id} ${this.#standing.tokenOf(shard) ?? ""}`,
      this.#keys.shard(shard),
      key,
      baseRevision,
      change?.type ?? "",
      change ? JSON.stringify(change.pod) : "",
      change ? JSON.stringify(summaryByRedis(change.summary, aheadMs)) : "",
      change?.before ? JSON.stringify(change.before) : "",
      actions.length,
      ...actions.map((action) => JSON.stringify(expiringByRedis(action, aheadMs))),
      this.#keys.podEvents(key),
      events.length,
      ...events.flatMap(({ event, notable }) => [
        `${notable ? "n" : "r"}${event.metadata.name}`,
        JSON.stringify(event),
      ]),
      incidents.length,
      ...incidents.flatMap((incident) => {
        const { id, type, field, json, label } = filingOf(key, incident);
        return [id, type, field, json, label];
      }),
    ];
  }
}
