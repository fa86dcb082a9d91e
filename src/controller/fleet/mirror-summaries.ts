import type { PodSummary } from "../../status/types.ts";
import { spareTime } from "../../support/spare-time.ts";
import type { Fleet } from "./fleet.ts";

const PAGE_SIZE = 400;

/** Something that keeps its own copy of the fleet's rows. */
export interface Mirror {
  /** A listing begins. */
  clear(): void;
  set(row: PodSummary): void;
  delete(row: PodSummary): void;
  /** The listing is complete, and only changes follow. */
  listed?(): void;
}

/** Keeps a mirror up to date until the signal aborts: it lists, follows, and lists again on a gap. */
export async function mirrorSummaries(
  mirror: Mirror,
  fleet: Pick<Fleet, "changes" | "summaries">,
  signal: AbortSignal,
): Promise<void> {
  let missedSome = true;
  while (missedSome && !signal.aborted) {
    const head = await fleet.changes.head();
    mirror.clear();
    let after: string | undefined;
    do {
      const page = await fleet.summaries({ after, limit: PAGE_SIZE });
      for (const row of page.items) mirror.set(row);
      after = page.next;
      await spareTime.turn();
      if (signal.aborted) return;
    } while (after !== undefined);
    mirror.listed?.();

    missedSome = false;
    for await (const batch of fleet.changes.follow(head, signal)) {
      for (const item of batch) {
        if (item.type !== "entry") missedSome = true;
        else if (item.value.type === "deleted") mirror.delete(item.value.summary);
        else mirror.set(item.value.summary);
      }
      if (missedSome) break;
    }
  }
}
