/**
 * What the two stores of incidents have in common. Each keeps an incident's entries by field, and
 * lists incidents by a label that sorts by time and says whose the incident is.
 */
import type { IncidentWrite } from "../../status/incidents/entries.ts";
import type { Retention } from "../store.ts";

export const MAX_INCIDENTS_PER_CONTAINER = 5;

/** Past this many entries an incident takes no more holds. Every other kind comes once. */
export const MAX_ENTRIES_FOR_HOLDS = 16;

/** So that a storm in which thousands wait cannot push out the restarts that did happen. */
export function maxUnacted({ maxEntries }: Retention): number {
  return Math.ceil(maxEntries / 2);
}

/** One entry as it is stored. A field that is there already stays as it is. */
export interface Filing {
  readonly id: string;
  /** `threshold` replaces the incident, `action` opens it if need be, and the rest only add. */
  readonly type: IncidentWrite["entry"]["type"];
  readonly field: string;
  readonly json: string;
  /** `TIME NAMESPACE/POD CONTAINER ID`, on the two types that open an incident. */
  readonly label: string;
}

export interface IncidentArchive {
  /** What is older has expired, even if it is still stored. */
  oldestKeptMs(): number;
  /** Newest first, of those that sort below `before`. */
  labels(before: string | undefined, limit: number): Promise<string[]>;
  /** Newest first. */
  labelsOfPod(key: string): Promise<string[]>;
  /** For each incident, the JSON of its entries: none if it is not kept. */
  entries(ids: readonly string[]): Promise<string[][]>;
}

export function filingOf(podKey: string, { id, entry }: IncidentWrite): Filing {
  const { type, atMs } = entry;
  const field = type === "hold" ? `hold ${atMs} ${entry.hold.reason}` : type;
  const label =
    "opening" in entry ? [timeLabel(atMs), podKey, entry.opening.container, id].join(" ") : "";
  return { id, type, field, json: JSON.stringify(entry), label };
}

export function timeLabel(atMs: number): string {
  return String(Math.max(Math.floor(atMs), 0)).padStart(14, "0");
}

export function parseLabel(label: string): { podKey: string; container: string; id: string } {
  const [, podKey = "", container = "", id = ""] = label.split(" ");
  return { podKey, container, id };
}
