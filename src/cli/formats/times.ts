import { describeAge } from "../../support/text.ts";

/** Such as `45s ago` or `in 12m`. */
export function relativeTime(timestamp: string, nowMs: number): string {
  const aheadMs = Date.parse(timestamp) - nowMs;
  // Rounded up, so that what is yet to come is never "in 0s".
  return aheadMs > 0 ? `in ${describeAge(aheadMs + 999)}` : `${describeAge(-aheadMs)} ago`;
}

export function ageOf(timestamp: string, nowMs: number): string {
  return describeAge(nowMs - Date.parse(timestamp));
}

/** A measured time, such as `0.4ms`, `12ms` or `1.5s`. */
export function shortDuration(ms: number): string {
  if (Math.round(ms) >= 1000) return `${Number((ms / 1000).toFixed(1))}s`;
  return `${Number(ms.toFixed(ms < 10 ? 1 : 0))}ms`;
}
