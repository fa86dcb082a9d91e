import type { Clock } from "../../support/clock.ts";
import type { PodEvent } from "../event.ts";
import { type EventWrite, MAX_EVENTS_PER_POD, type Retention } from "../store.ts";

interface PodEvents {
  writes: EventWrite[];
  touchedAtMs: number;
}

/** Each pod's latest events. When the fleet has too many, the pods longest quiet lose theirs. */
export class MemoryEvents {
  readonly #clock: Clock;
  readonly #retention: Retention;
  /** In the order they were last written to. */
  readonly #byPod = new Map<string, PodEvents>();
  #total = 0;

  constructor(clock: Clock, retention: Retention) {
    this.#clock = clock;
    this.#retention = retention;
  }

  add(key: string, write: EventWrite): void {
    // A pod that is never quiet still sheds its old events.
    const cutoffMs = this.#clock.now() - this.#retention.maxAgeMs;
    const isOld = ({ event }: EventWrite) => Date.parse(event.lastTimestamp) < cutoffMs;
    const writes = this.#take(key).filter((earlier) => !isOld(earlier));
    const index = writes.findIndex(
      ({ event }) => event.metadata.name === write.event.metadata.name,
    );
    if (index >= 0) writes[index] = write;
    else writes.push(write);

    const alike = writes.filter(({ notable }) => notable === write.notable);
    const kept = alike.length > MAX_EVENTS_PER_POD ? writes.filter((w) => w !== alike[0]) : writes;
    this.#byPod.set(key, { writes: kept, touchedAtMs: this.#clock.now() });
    this.#total += kept.length;
  }

  of(key: string): PodEvent[] {
    return this.#byPod.get(key)?.writes.map(({ event }) => event) ?? [];
  }

  trim(): void {
    const cutoffMs = this.#clock.now() - this.#retention.maxAgeMs;
    for (const [key, { touchedAtMs }] of this.#byPod) {
      if (this.#total <= this.#retention.maxEntries && touchedAtMs >= cutoffMs) return;
      this.#take(key);
    }
  }

  #take(key: string): EventWrite[] {
    const writes = this.#byPod.get(key)?.writes ?? [];
    this.#byPod.delete(key);
    this.#total -= writes.length;
    return writes;
  }
}
