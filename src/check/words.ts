import type { Span } from "./figures.ts";

/** `800ms`, `31s`, `2m30s`, `1h`: as a label or a Compose file would take it. */
export function time(ms: number): string {
  if (ms < 1000) return ms === 0 ? "0s" : `${ms}ms`;
  const parts = [
    [Math.floor(ms / 3_600_000), "h"],
    [Math.floor(ms / 60_000) % 60, "m"],
    [(ms % 60_000) / 1000, "s"],
  ];
  return parts.map(([amount, unit]) => (amount ? `${amount}${unit}` : "")).join("");
}

/** Follows a verb: "is noticed within 10s", "is noticed in 21s to 31s". */
export function span({ minMs, maxMs }: Span): string {
  return minMs === 0 ? `within ${time(maxMs)}` : `in ${time(minMs)} to ${time(maxMs)}`;
}
