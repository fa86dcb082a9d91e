const UNIT_SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, y: 365 * 86_400 } as const;

type Unit = keyof typeof UNIT_SECONDS;

/** An age below each bound is written in these units: two while the second still tells something. */
const STEPS: readonly [belowSeconds: number, unit: Unit, finer?: Unit][] = [
  [2 * UNIT_SECONDS.m, "s"],
  [10 * UNIT_SECONDS.m, "m", "s"],
  [3 * UNIT_SECONDS.h, "m"],
  [8 * UNIT_SECONDS.h, "h", "m"],
  [2 * UNIT_SECONDS.d, "h"],
  [8 * UNIT_SECONDS.d, "d", "h"],
  [2 * UNIT_SECONDS.y, "d"],
  [8 * UNIT_SECONDS.y, "y", "d"],
];

/** An age exactly as Kubernetes' tables write it: `45s`, `3m20s`, `95m`, `2d5h`. */
export function tableAge(ms: number): string {
  const seconds = Math.max(Math.floor(ms / 1000), 0);
  const [, unit = "y", finer] = STEPS.find(([below]) => seconds < below) ?? [];
  const whole = `${Math.floor(seconds / UNIT_SECONDS[unit])}${unit}`;
  const rest = finer && Math.floor((seconds % UNIT_SECONDS[unit]) / UNIT_SECONDS[finer]);
  return rest ? `${whole}${rest}${finer}` : whole;
}
