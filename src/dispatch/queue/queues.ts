import { Queue } from "bullmq";
import type { Redis } from "ioredis";
import type { Keys } from "../../store/redis/keys.ts";
import type { Batch } from "./protocol.ts";

/** Each worker and agent has a queue of its own, named by its id. */
export function openQueue(redis: Redis, keys: Keys, memberId: string): Queue<Batch> {
  const queue = new Queue<Batch>(memberId, {
    connection: redis,
    prefix: keys.queues,
    // The link has checked the server, and an add must fail at once while Redis is away.
    skipVersionCheck: true,
    skipWaitingForReady: true,
    // A batch perishes: it is never tried again, and nobody reads BullMQ's record of it.
    defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
    streams: { events: { maxLen: 10 } },
  });
  // The link tells of an outage once, for the whole process.
  queue.on("error", () => {});
  return queue;
}

export async function removeQueue(redis: Redis, keys: Keys, memberId: string): Promise<void> {
  const queue = openQueue(redis, keys, memberId);
  try {
    await queue.obliterate({ force: true });
  } finally {
    await queue.close();
  }
}
