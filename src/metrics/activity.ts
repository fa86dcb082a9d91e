export const LATENESS_BOUNDS_MS: readonly number[] = [
  25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000,
];

const SLICE_MS = 5000;
const KEPT_MS = 60_000;

/** What a controller did over about the last minute. Those of several controllers add up. */
export interface Rates {
  readonly probesPerSecond: number;
  readonly unknownPerSecond: number;
  /** How many probes were sent within each bound, and above the one before. The last is open. */
  readonly lateness: readonly number[];
}

interface Slice {
  readonly beganAtMs: number;
  results: number;
  unknown: number;
  readonly lateness: number[];
}

/** Counts in slices of time, for those who ask how the engine is doing and have no Prometheus. */
export class Activity {
  #slices: Slice[] = [];

  sent(latenessMs: number, nowMs: number): void {
    const { lateness } = this.#sliceAt(nowMs);
    const within = LATENESS_BOUNDS_MS.findIndex((boundMs) => latenessMs <= boundMs);
    const index = within < 0 ? lateness.length - 1 : within;
    lateness[index] = (lateness[index] ?? 0) + 1;
  }

  finished(isUnknown: boolean, nowMs: number): void {
    const slice = this.#sliceAt(nowMs);
    slice.results++;
    if (isUnknown) slice.unknown++;
  }

  rates(nowMs: number): Rates {
    const { beganAtMs } = this.#sliceAt(nowMs);
    const seconds = Math.max((nowMs - (this.#slices[0]?.beganAtMs ?? beganAtMs)) / 1000, 1);
    return addRates(
      this.#slices.map(({ results, unknown, lateness }) => ({
        probesPerSecond: results / seconds,
        unknownPerSecond: unknown / seconds,
        lateness,
      })),
    );
  }

  #sliceAt(nowMs: number): Slice {
    const last = this.#slices.at(-1);
    if (last && nowMs < last.beganAtMs + SLICE_MS) return last;

    const lateness = LATENESS_BOUNDS_MS.map(() => 0);
    const slice = { beganAtMs: nowMs, results: 0, unknown: 0, lateness };
    this.#slices = [...this.#slices.filter(({ beganAtMs }) => nowMs - beganAtMs <= KEPT_MS), slice];
    return slice;
  }
}

export function addRates(parts: readonly Rates[]): Rates {
  const sum = (of: (part: Rates) => number) => parts.reduce((total, part) => total + of(part), 0);
  return {
    probesPerSecond: sum((part) => part.probesPerSecond),
    unknownPerSecond: sum((part) => part.unknownPerSecond),
    lateness: LATENESS_BOUNDS_MS.map((_, index) => sum((part) => part.lateness[index] ?? 0)),
  };
}

/** The bound within which that share of the probes was sent, if any was. */
export function latenessWithin({ lateness }: Rates, share: number): number | undefined {
  let left = share * lateness.reduce((total, count) => total + count, 0);
  if (left === 0) return undefined;
  for (const [index, count] of lateness.entries()) {
    left -= count;
    if (left <= 0) return LATENESS_BOUNDS_MS[index];
  }
  return LATENESS_BOUNDS_MS.at(-1);
}
