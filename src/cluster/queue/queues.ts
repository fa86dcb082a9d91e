import { Queue, Worker } from "bullmq";
import type { Redis } from "ioredis";
import { createRedis } from "../../store/redis/connection.ts";
import type { Keys } from "../../store/redis/keys.ts";
import type { Link } from "../link.ts";
import type { Batch } from "./protocol.ts";

/**
 * Each job costs a round trip, and each controller sends up to 50 a second. Taken one at a time
 * from a slow Redis, they would all have perished by their turn.
 */
const JOBS_AT_ONCE = 16;

const RETRY_MS = 500;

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

/** Hands each job of this process's queue to `take`, until the returned function is called. */
export function takeJobs(
  { target, keys, membership }: Link,
  take: (job: Batch) => void,
): () => void {
  // BullMQ waits out an outage by itself, and needs a connection that lets it.
  const connection = createRedis(target, {
    maxRetriesPerRequest: null,
    enableOfflineQueue: true,
    autoResendUnfulfilledCommands: true,
  });
  // A job is done once its probes are in the pool, so a slow probe holds up no later batch.
  const worker = new Worker<Batch>(membership.id, async ({ data }) => take(data), {
    connection,
    prefix: keys.queues,
    concurrency: JOBS_AT_ONCE,
    runRetryDelay: RETRY_MS,
    skipVersionCheck: true,
    skipLockRenewal: true,
    maxStalledCount: 0,
  });
  worker.on("error", () => {});

  // It does not wait for BullMQ, which would wait for a Redis that is away.
  return () => {
    worker.close(true).catch(() => {});
    connection.disconnect();
  };
}

export async function removeQueue(redis: Redis, keys: Keys, memberId: string): Promise<void> {
  const queue = openQueue(redis, keys, memberId);
  try {
    await queue.obliterate({ force: true });
  } finally {
    await queue.close();
  }
}
