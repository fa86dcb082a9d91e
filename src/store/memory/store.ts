import type { Action } from "../../reducer/effects.ts";
import type { PodSummary } from "../../status/types.ts";
import type { Clock } from "../../support/clock.ts";
import type { PodEvent } from "../event.ts";
import { filingOf } from "../incidents/archive.ts";
import { MemoryIncidents } from "../incidents/memory.ts";
import {
  CHANGE_RETENTION,
  INCIDENT_RETENTION,
  type KeyRange,
  type PodChange,
  type Retentions,
  type StoredPod,
  type StoreReader,
  type StoreWriter,
  type Write,
  type WriteResult,
} from "../store.ts";
import { MemoryEvents } from "./events.ts";
import { MemoryFeed } from "./feed.ts";
import { SortedKeys } from "./sorted-keys.ts";

interface Row extends StoredPod {
  readonly summary: PodSummary;
}

/** The embedded engine's store. It lasts as long as the process, and each start is a new epoch. */
export class MemoryStore implements StoreReader, StoreWriter {
  readonly actions: MemoryFeed<Action>;
  readonly events: MemoryFeed<PodEvent>;
  readonly changes: MemoryFeed<PodChange>;
  readonly incidents: MemoryIncidents;
  readonly #rows = new Map<string, Row>();
  readonly #keys = new SortedKeys();
  readonly #podEvents: MemoryEvents;

  constructor(clock: Clock, retention: Retentions, firstRevision = 1) {
    const epoch = clock.now();
    this.actions = new MemoryFeed(clock, retention.actions, epoch);
    this.events = new MemoryFeed(clock, retention.events, epoch);
    this.changes = new MemoryFeed(clock, CHANGE_RETENTION, epoch, firstRevision);
    this.incidents = new MemoryIncidents(clock, retention.incidents ?? INCIDENT_RETENTION);
    this.#podEvents = new MemoryEvents(clock, retention.events);
  }

  async commit(writes: readonly Write[]): Promise<WriteResult[]> {
    const revisions = writes.map((write) => this.#store(write));
    this.#podEvents.trim();
    this.incidents.dropExpired();
    return revisions;
  }

  async read(keys: readonly string[]): Promise<(StoredPod | undefined)[]> {
    return keys.map((key) => this.#rows.get(key));
  }

  async scan(range: KeyRange): Promise<PodSummary[]> {
    return this.#keys.range(range).flatMap((key) => this.#rows.get(key)?.summary ?? []);
  }

  async eventsOf(key: string): Promise<PodEvent[]> {
    return this.#podEvents.of(key);
  }

  #store({ key, baseRevision, change, actions, events, incidents = [] }: Write): number {
    for (const write of incidents) this.incidents.file(filingOf(key, write));
    for (const action of actions) this.actions.append(action);
    for (const write of events) {
      this.events.append(write.event);
      this.#podEvents.add(key, write);
    }
    if (!change) return baseRevision;

    const { type, summary, before, pod } = change;
    const revision = this.changes.append(before ? { type, summary, before } : { type, summary });
    if (type === "deleted") {
      if (this.#rows.delete(key)) this.#keys.delete(key);
    } else {
      if (!this.#rows.has(key)) this.#keys.add(key);
      this.#rows.set(key, { pod, revision, summary });
    }
    return revision;
  }
}
