import { setInterval } from "node:timers/promises";
import type { RedisWriter } from "../../store/redis/writer.ts";
import type { Router } from "../errands/router.ts";
import type { Link } from "../link.ts";
import { removeQueue } from "../queue/queues.ts";
import { readReports } from "./report-reader.ts";
import { whileSteward } from "./while-steward.ts";

const TIDY_EVERY_MS = 5000;

/** By then no controller still adds to the queue of a process that has gone. */
const QUEUE_KEPT_MS = 10_000;

/** Does the chores that only one controller may do, for as long as this one has their lease. */
export function serveAsSteward(link: Link, router: Router, writer: RedisWriter): void {
  whileSteward(link, (signal) => {
    void readReports(link, router, signal);
    void keepTidy(link, writer, signal);
  });
}

async function keepTidy(link: Link, writer: RedisWriter, signal: AbortSignal): Promise<void> {
  for await (const _ of setInterval(TIDY_EVERY_MS, undefined, { ref: false })) {
    if (signal.aborted) return;
    try {
      await writer.trimByAge();
      await removeDeadQueues(link);
    } catch (error) {
      link.logger.debug({ err: error }, "tidying Redis failed; it is tried again shortly");
    }
  }
}

async function removeDeadQueues({ redis, keys, clock }: Link): Promise<void> {
  const goneByMs = clock.redisNow() - QUEUE_KEPT_MS;
  const gone = await redis.zrangebyscore(keys.departed, "-inf", goneByMs);
  for (const id of gone) {
    await removeQueue(redis, keys, id);
    await redis.zrem(keys.departed, id);
  }
}
