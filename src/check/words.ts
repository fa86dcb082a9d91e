import { formatDuration } from "../support/duration.ts";
import type { Span } from "./figures.ts";

/** `800ms`, `31s`, `2m30s`, `1h`: as a label or a Compose file would take it. */
export function time(ms: number): string {
  return ms > 0 && ms < 1000 ? `${ms}ms` : formatDuration(ms);
}

/** Follows a verb: "is noticed within 10s", "is noticed in 21s to 31s". */
export function span({ minMs, maxMs }: Span): string {
  return minMs === 0 ? `within ${time(maxMs)}` : `in ${time(minMs)} to ${time(maxMs)}`;
}
