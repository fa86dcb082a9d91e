/** Flaky targets contradict every worker alike. A broken worker stands out from the others. */
const MIN_CONTRADICTIONS = 10;
const MIN_SHARE = 0.05;
const TIMES_THE_OTHERS = 4;

/** The others must have run enough probes for their record to mean something. */
const MIN_RESULTS_OF_OTHERS = 10;

/** Old results count half as much after each of these. */
const HALF_LIFE_MS = 30_000;

/** Longer than a dead worker stays a member, so this is one that lives and cannot probe. */
const MAX_ABSTAINING_MS = 10_000;

export const BENCH_MS = 60_000;

interface Score {
  results: number;
  contradicted: number;
  benchedUntilMs: number;
  /** When it last showed that it can reach a target. */
  passedAtMs?: number;
  /** The first and the latest of its abstentions since it last gave a result that said something. */
  abstaining?: { readonly fromMs: number; readonly toMs: number };
}

export interface Benching {
  readonly worker: string;
  readonly why: string;
}

/** Benches a worker whose failures are often contradicted, or that holds up others' verdicts. */
export class Trust {
  readonly #records = new Map<string, Score>();
  #halvedAtMs = 0;

  reported(worker: string, counts: { passes: number; failures: number }, nowMs: number): void {
    const results = counts.passes + counts.failures;
    const record = this.#recordOf(worker);
    record.results += results;
    if (results > 0) record.abstaining = undefined;
    if (counts.passes > 0) record.passedAtMs = nowMs;
  }

  /** It was asked to check another's failure, and could not say. The verdict waits for it. */
  abstained(worker: string, nowMs: number): void {
    const record = this.#recordOf(worker);
    record.abstaining = { fromMs: record.abstaining?.fromMs ?? nowMs, toMs: nowMs };
  }

  /** The trouble was Redis', and no worker's. */
  excuseAbstentions(): void {
    for (const record of this.#records.values()) record.abstaining = undefined;
  }

  /** A probe failed on this worker, and its next run passed on another. */
  contradicted(worker: string): void {
    this.#recordOf(worker).contradicted++;
  }

  isBenched(worker: string, nowMs: number): boolean {
    return (this.#records.get(worker)?.benchedUntilMs ?? 0) > nowMs;
  }

  /** Returns the workers that are benched from now on. It never benches the last one. */
  review(live: readonly string[], nowMs: number): Benching[] {
    const benched: Benching[] = [];
    for (const worker of live) {
      const others = live.filter((other) => other !== worker && !this.isBenched(other, nowMs));
      const why = this.isBenched(worker, nowMs) ? undefined : this.#complaint(worker, others);
      if (!why) continue;
      this.#records.set(worker, { results: 0, contradicted: 0, benchedUntilMs: nowMs + BENCH_MS });
      benched.push({ worker, why });
    }
    if (nowMs - this.#halvedAtMs >= HALF_LIFE_MS) this.#halve(live, nowMs);
    return benched;
  }

  #complaint(worker: string, others: readonly string[]): string | undefined {
    if (this.#standsOut(worker, others)) return "others contradict its failures";

    if (this.#holdsUp(worker, others)) return "all its results are unknown, and verdicts wait";
    return undefined;
  }

  #holdsUp(worker: string, others: readonly string[]): boolean {
    const { abstaining } = this.#recordOf(worker);
    const overdueAtMs = (abstaining?.fromMs ?? Infinity) + MAX_ABSTAINING_MS;
    if (!abstaining || abstaining.toMs < overdueAtMs) return false;
    // Left alone, a worker that sees only failures would have the whole fleet restarted.
    return others.some((other) => (this.#recordOf(other).passedAtMs ?? 0) >= overdueAtMs);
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
