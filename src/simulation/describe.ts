/** `21s`, `1.5s`, `5m21s`, `2h`. The scheduler's tick is too short to show. */
export function describeSeconds(seconds: number): string {
  const tenths = Math.round(seconds * 10);
  const parts = [
    [Math.floor(tenths / 36_000), "h"],
    [Math.floor(tenths / 600) % 60, "m"],
    [(tenths % 600) / 10, "s"],
  ] as const;
  return parts.map(([amount, unit]) => (amount ? amount + unit : "")).join("") || "0s";
}

/** With two significant digits, but never rounded to none or all. */
export function describeShare(share: number): string {
  const percent = share * 100;
  if (percent > 99 && percent < 100) return `${Math.floor(percent * 100) / 100}%`;
  return `${percent.toLocaleString("en", { maximumSignificantDigits: 2 })}%`;
}
