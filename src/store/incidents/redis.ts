import type { Redis } from "ioredis";
import type { Keys } from "../redis/keys.ts";
import { orUnavailable, transact } from "../redis/replies.ts";
import type { IncidentArchive } from "./archive.ts";

/** Reads what `lua/incidents.lua` has filed. */
export function redisIncidents(
  redis: Redis,
  keys: Keys,
  oldestKeptMs: () => number,
): IncidentArchive {
  return {
    oldestKeptMs,
    labels(before, limit) {
      const from = before === undefined ? "+" : `(${before}`;
      return orUnavailable(redis.zrevrangebylex(keys.incidents, from, "-", "LIMIT", 0, limit));
    },
    labelsOfPod: (key) => orUnavailable(redis.zrevrange(keys.podIncidents(key), 0, -1)),
    async entries(ids) {
      const commands = redis.multi();
      for (const id of ids) commands.hgetall(keys.incident(id));
      const hashes = (await transact(commands)) as Record<string, string>[];
      return hashes.map(({ label: _label, ...entries }) => Object.values(entries));
    },
  };
}
