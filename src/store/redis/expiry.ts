/**
 * Subscribers compare `expiresAt` with Redis' clock. After that has jumped, a controller's own time
 * is off until it has crept after it, so each expiry is moved by the difference as it is stored.
 */
import type { PodSummary } from "../../status/types.ts";

/** Less than this is the noise of reading the clock, and is small beside any time to expire. */
const MIN_JUMP_MS = 1000;

export function expiringByRedis<T extends { readonly expiresAt?: string }>(
  order: T,
  redisAheadMs: number,
): T {
  if (order.expiresAt === undefined || Math.abs(redisAheadMs) < MIN_JUMP_MS) return order;
  const expiresAt = new Date(Date.parse(order.expiresAt) + redisAheadMs).toISOString();
  return { ...order, expiresAt };
}

export function summaryByRedis(summary: PodSummary, redisAheadMs: number): PodSummary {
  const pendingActions = summary.pendingActions?.map((one) => expiringByRedis(one, redisAheadMs));
  return pendingActions ? { ...summary, pendingActions } : summary;
}
