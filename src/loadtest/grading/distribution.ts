/** How many values fell in each bucket. It can be sent between processes. */
export type Buckets = ReadonlyMap<number, number>;

export interface Percentiles {
  readonly p50: number;
  readonly p99: number;
  readonly max: number;
}

/** Milliseconds, kept to three figures, so that its size does not grow with the run. */
export class Distribution {
  readonly #buckets = new Map<number, number>();

  get buckets(): Buckets {
    return this.#buckets;
  }

  /** A value below zero counts as zero. */
  add(ms: number, count = 1): void {
    const bucket = ms < 1000 ? Math.max(Math.round(ms), 0) : Number(ms.toPrecision(3));
    this.#buckets.set(bucket, (this.#buckets.get(bucket) ?? 0) + count);
  }

  merge(buckets: Buckets): void {
    for (const [ms, count] of buckets) this.add(ms, count);
  }

  percentiles(): Percentiles | undefined {
    const sorted = [...this.#buckets].sort(([left], [right]) => left - right);
    const total = sorted.reduce((sum, [, count]) => sum + count, 0);
    const at = (share: number) => {
      let seen = 0;
      for (const [ms, count] of sorted) {
        seen += count;
        if (seen >= share * total) return ms;
      }
      return 0;
    };
    return total === 0 ? undefined : { p50: at(0.5), p99: at(0.99), max: at(1) };
  }
}
