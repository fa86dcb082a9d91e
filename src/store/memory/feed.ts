import { EventEmitter, once } from "node:events";
import { setImmediate } from "node:timers/promises";
import type { Clock } from "../../support/clock.ts";
import { type EntryId, entryId, type Feed, type FeedItem, parseEntryId } from "../feed.ts";
import type { Retention } from "../store.ts";

const MAX_BATCH = 500;

/** Trimming moves the whole array, so it waits until this share of it can go. */
const COMPACT_SHARE = 0.1;

export class MemoryFeed<T> implements Feed<T> {
  readonly #clock: Clock;
  readonly #retention: Retention;
  readonly #epoch: number;
  readonly #appended = new EventEmitter().setMaxListeners(0);
  readonly #values: T[] = [];
  readonly #appendedAtMs: number[] = [];
  /** The number of `#values[0]`. */
  #base: number;
  /** The number of the oldest entry that is still kept. */
  #oldest: number;

  constructor(clock: Clock, retention: Retention, epoch: number, firstNumber = 1) {
    this.#clock = clock;
    this.#retention = retention;
    this.#epoch = epoch;
    this.#base = firstNumber;
    this.#oldest = firstNumber;
  }

  get #newest(): number {
    return this.#base + this.#values.length - 1;
  }

  /** Returns the entry's number. */
  append(value: T): number {
    this.#values.push(value);
    this.#appendedAtMs.push(this.#clock.now());
    this.#trim();
    this.#appended.emit("entry");
    return this.#newest;
  }

  async head(): Promise<EntryId> {
    return this.#idOf(this.#newest);
  }

  async latest(count: number): Promise<T[]> {
    this.#trim();
    const first = Math.max(this.#oldest, this.#newest - count + 1);
    return this.#values.slice(first - this.#base);
  }

  async *follow(after: EntryId | "oldest", signal: AbortSignal): AsyncIterable<FeedItem<T>[]> {
    this.#trim();
    const position = parseEntryId(after);
    const isOurs = position?.epoch === this.#epoch && position.number <= this.#newest;
    let next = isOurs ? position.number + 1 : this.#oldest;
    if (!isOurs && after !== "oldest") yield [{ type: "epoch", epoch: this.#epoch }];

    while (!signal.aborted) {
      if (next > this.#newest) {
        await once(this.#appended, "entry", { signal }).catch(ignoreAbort);
      } else if (next < this.#oldest) {
        const missed = this.#oldest - next;
        next = this.#oldest;
        yield [{ type: "gap", missed }];
      } else {
        const batch = this.#batchFrom(next);
        next += batch.length;
        yield batch;
        // A reader that is far behind must not hold up the probes while it catches up.
        if (batch.length === MAX_BATCH) await setImmediate();
      }
    }
  }

  #batchFrom(first: number): FeedItem<T>[] {
    const start = first - this.#base;
    return this.#values
      .slice(start, start + MAX_BATCH)
      .map((value, index) => ({ type: "entry", id: this.#idOf(first + index), value }));
  }

  #trim(): void {
    const { maxAgeMs, maxEntries } = this.#retention;
    const cutoffMs = this.#clock.now() - maxAgeMs;
    this.#oldest = Math.max(this.#oldest, this.#newest - maxEntries + 1);
    while ((this.#appendedAtMs[this.#oldest - this.#base] ?? Infinity) < cutoffMs) this.#oldest++;

    const dropped = this.#oldest - this.#base;
    if (dropped <= this.#values.length * COMPACT_SHARE) return;
    this.#values.splice(0, dropped);
    this.#appendedAtMs.splice(0, dropped);
    this.#base = this.#oldest;
  }

  #idOf(number: number): EntryId {
    return entryId({ epoch: this.#epoch, number });
  }
}

function ignoreAbort(error: Error): void {
  if (error.name !== "AbortError") throw error;
}
