import type { Action } from "../reducer/effects.ts";
import type { PodState } from "../reducer/state.ts";
import type { IncidentWrite } from "../status/incidents/entries.ts";
import type { PodSummary, Selectable } from "../status/types.ts";
import type { PodEvent } from "./event.ts";
import type { Feed } from "./feed.ts";
import type { IncidentArchive } from "./incidents/archive.ts";

export interface StoredPod {
  readonly pod: PodState;
  readonly revision: number;
}

/** An entry of the change log. Its number in the feed is the pod's new revision. */
export interface PodChange {
  readonly type: "added" | "modified" | "deleted";
  readonly summary: PodSummary;
  /** Set if the change is to what pods are selected by, so that a watch can see one leave. */
  readonly before?: Selectable;
}

export interface EventWrite {
  readonly event: PodEvent;
  /** Notable events are kept apart from routine ones, so that noise cannot crowd them out. */
  readonly notable: boolean;
}

/** All that one or more steps of one pod leave behind. It is stored whole or not at all. */
export interface Write {
  readonly key: string;
  /** The revision that the steps began from, or 0 if the pod is new. */
  readonly baseRevision: number;
  /** Left out if the steps only made events. */
  readonly change?: PodChange & { readonly pod: PodState };
  readonly actions: readonly Action[];
  readonly events: readonly EventWrite[];
  readonly incidents?: readonly IncidentWrite[];
}

/** The pod's revision after a write, or `fenced` if the pod was no longer the writer's. */
export type WriteResult = number | "fenced";

export interface KeyRange {
  /** Keys are `namespace/name`. */
  readonly prefix: string;
  readonly after?: string;
  readonly limit: number;
}

export interface Retention {
  readonly maxAgeMs: number;
  readonly maxEntries: number;
}

export interface StoreWriter {
  /** Stores writes in order. It waits out an outage, and does not reject. */
  commit(writes: readonly Write[]): Promise<readonly WriteResult[]>;
}

export interface StoreReader {
  read(keys: readonly string[]): Promise<(StoredPod | undefined)[]>;
  /** In key order. Fewer than `limit` rows means that the range has no more. */
  scan(range: KeyRange): Promise<PodSummary[]>;
  eventsOf(key: string): Promise<PodEvent[]>;
  readonly incidents: IncidentArchive;
  readonly actions: Feed<Action>;
  readonly events: Feed<PodEvent>;
  readonly changes: Feed<PodChange>;
}

export interface Retentions {
  readonly actions: Retention;
  readonly events: Retention;
  /** `INCIDENT_RETENTION` if left out. */
  readonly incidents?: Retention;
}

export const EVENT_RETENTION: Retention = { maxAgeMs: 3_600_000, maxEntries: 100_000 };

export const INCIDENT_RETENTION: Retention = { maxAgeMs: 7 * 86_400_000, maxEntries: 10_000 };

/** A reader that is further behind than this lists again, as with Kubernetes' own watches. */
export const CHANGE_RETENTION: Retention = { maxAgeMs: 300_000, maxEntries: 50_000 };

/** Of notable events, and again of routine ones. */
export const MAX_EVENTS_PER_POD = 32;
