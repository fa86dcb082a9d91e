/** Reports and requests can be delivered twice. A container remembers the ids of its latest. */
import type { Container } from "../draft.ts";

/** Enough to know a report that is delivered again after several later restarts. */
const MAX_SEEN_IDS = 24;

export function remember(container: Container, id: string | undefined): void {
  if (id === undefined) return;
  container.seenIds = [...(container.seenIds ?? []), id].slice(-MAX_SEEN_IDS);
}

export function wasSeen(container: Container, id: string | undefined): boolean {
  return id !== undefined && container.seenIds?.includes(id) === true;
}
