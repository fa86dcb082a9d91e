import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { UserError } from "../../support/errors.ts";

/** Refuses a Redis that cannot serve us, and warns of one that may drop our keys. */
export async function checkServer(redis: Redis, logger: Logger): Promise<void> {
  const info = await redis.info();
  const field = (name: string) => new RegExp(`^${name}:(\\S*)`, "m").exec(info)?.[1];

  const version = field("redis_version");
  const [major = 0, minor = 0] = version?.split(".").map(Number) ?? [];
  if (version && (major < 6 || (major === 6 && minor < 2))) {
    throw new UserError(`Redis ${version} is too old; fleetprobe needs 6.2 or later, or Valkey`);
  }
  if (field("cluster_enabled") === "1") {
    throw new UserError(
      "Redis Cluster is not supported; use one Redis, with Sentinel for failover",
    );
  }

  const policy = field("maxmemory_policy");
  if (policy && policy !== "noeviction") {
    logger.warn(
      `Redis has the eviction policy ${policy}, and may silently drop pods and actions when it ` +
        "is full; set maxmemory-policy to noeviction",
    );
  }
}
