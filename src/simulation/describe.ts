import { formatDuration } from "../support/duration.ts";

/** `21s`, `1.5s`, `5m21s`, `2h`. The scheduler's tick is too short to show. */
export function describeSeconds(seconds: number): string {
  return formatDuration(Math.round(seconds * 10) * 100);
}

/** With two significant digits, but never rounded to none or all. */
export function describeShare(share: number): string {
  const percent = share * 100;
  if (percent > 99 && percent < 100) return `${Math.floor(percent * 100) / 100}%`;
  return `${percent.toLocaleString("en", { maximumSignificantDigits: 2 })}%`;
}
