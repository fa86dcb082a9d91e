/** Flaky targets contradict every worker alike. A broken worker stands out from the others. */
const MIN_CONTRADICTIONS = 10;
const MIN_SHARE = 0.05;
const TIMES_THE_OTHERS = 4;

/** The others must have run enough probes for their record to mean something. */
const MIN_RESULTS_OF_OTHERS = 10;

/** Old results count half as much after each of these. */
const HALF_LIFE_MS = 30_000;

export const BENCH_MS = 60_000;

interface Score {
  results: number;
  contradicted: number;
  benchedUntilMs: number;
}

/** Keeps count of how often each worker's failures are contradicted, and benches the worst. */
export class Trust {
  readonly #records = new Map<string, Score>();
  #halvedAtMs = 0;

  /** The worker has given this many results that said something. */
  reported(worker: string, results: number): void {
    this.#recordOf(worker).results += results;
  }

  /** A probe failed on this worker, and its next run passed on another. */
  contradicted(worker: string): void {
    this.#recordOf(worker).contradicted++;
  }

  isBenched(worker: string, nowMs: number): boolean {
    return (this.#records.get(worker)?.benchedUntilMs ?? 0) > nowMs;
  }

  /** Returns the workers that are benched from now on. It never benches the last one. */
  review(live: readonly string[], nowMs: number): string[] {
    const benched: string[] = [];
    for (const worker of live) {
      const others = live.filter((other) => other !== worker && !this.isBenched(other, nowMs));
      if (this.isBenched(worker, nowMs) || !this.#standsOut(worker, others)) continue;
      this.#records.set(worker, { results: 0, contradicted: 0, benchedUntilMs: nowMs + BENCH_MS });
      benched.push(worker);
    }
    if (nowMs - this.#halvedAtMs >= HALF_LIFE_MS) this.#halve(live, nowMs);
    return benched;
  }

  #standsOut(worker: string, others: readonly string[]): boolean {
    const { results, contradicted } = this.#recordOf(worker);
    if (contradicted < MIN_CONTRADICTIONS || contradicted < results * MIN_SHARE) return false;

    const records = others.map((other) => this.#recordOf(other));
    const theirResults = records.reduce((sum, record) => sum + record.results, 0);
    const theirs = records.reduce((sum, record) => sum + record.contradicted, 0);
    if (theirResults < MIN_RESULTS_OF_OTHERS) return false;
    return contradicted / results >= (TIMES_THE_OTHERS * theirs) / theirResults;
  }

  #halve(live: readonly string[], nowMs: number): void {
    this.#halvedAtMs = nowMs;
    for (const [worker, record] of this.#records) {
      record.results /= 2;
      record.contradicted /= 2;
      if (!live.includes(worker) && record.benchedUntilMs <= nowMs) this.#records.delete(worker);
    }
  }

  #recordOf(worker: string): Score {
    const record = this.#records.get(worker) ?? { results: 0, contradicted: 0, benchedUntilMs: 0 };
    this.#records.set(worker, record);
    return record;
  }
}
