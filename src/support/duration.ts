const UNIT_MS: Readonly<Record<string, number>> = {
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
};

/** Completes "must be ...". */
export const DURATION_RULE = "a duration with its unit, such as 500ms, 60s, 1h30m or 7d";

/** Gives undefined for anything but a duration above zero. */
export function parseDurationMs(text: string): number | undefined {
  let totalMs = 0;
  const rest = text.replace(/(\d{1,9}(?:\.\d{1,9})?)(ms|[smhd])/gy, (_, amount, unit) => {
    totalMs += Math.round(Number(amount) * (UNIT_MS[unit] ?? 0));
    return "";
  });
  return rest === "" && totalMs > 0 && Number.isSafeInteger(totalMs) ? totalMs : undefined;
}

/** Exactly, in hours, minutes and seconds: `0.5s`, `31s`, `2m30s`, `1h`. */
export function formatDuration(ms: number): string {
  const parts = [
    [Math.floor(ms / 3_600_000), "h"],
    [Math.floor(ms / 60_000) % 60, "m"],
    [(ms % 60_000) / 1000, "s"],
  ] as const;
  return parts.map(([amount, unit]) => (amount ? `${amount}${unit}` : "")).join("") || "0s";
}
