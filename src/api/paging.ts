import { z } from "zod";
import type { Fleet, ListQuery, Page } from "../controller/fleet.ts";
import type { PodObject } from "../status/types.ts";
import { ApiError } from "./http/status.ts";

/** As many objects as can be built and written without making a probe late. */
export const ITEMS_PER_CHUNK = 250;

/** Later pages repeat where the first began, so that following from any of them misses nothing. */
const continuationSchema = z.object({
  after: z.string(),
  revision: z.int(),
  actionsHead: z.string(),
});

type Continuation = z.infer<typeof continuationSchema>;

export interface Listing extends Pick<ListQuery, "namespace" | "filter"> {
  /** Infinity for the whole list. */
  readonly limit: number;
  /** The `metadata.continue` of the answer before. */
  readonly continueToken?: string;
}

/**
 * Gives the text of a PodList, a page at a time. The first page is read before this resolves, so
 * that a fleet that is unavailable can still be answered with an error.
 */
export async function openPodList(fleet: Fleet, listing: Listing): Promise<AsyncIterable<string>> {
  const { namespace, filter, continueToken } = listing;
  const resumed = continueToken ? decodeContinuation(continueToken) : undefined;
  let remaining = listing.limit;

  async function read(after: string | undefined): Promise<Page<PodObject>> {
    const limit = Math.min(remaining, ITEMS_PER_CHUNK);
    const page = await fleet.list({ namespace, filter, after, limit });
    remaining -= page.items.length;
    return page;
  }

  let page = await read(resumed?.after);
  const { revision, actionsHead } = resumed ?? page;

  async function* chunks(): AsyncIterable<string> {
    const list = new ListWriter("PodList");
    yield list.items(page.items);
    while (page.next !== undefined && remaining > 0) {
      page = await read(page.next);
      yield list.items(page.items);
    }
    const next = page.next && encodeContinuation({ after: page.next, revision, actionsHead });
    yield list.end({ resourceVersion: String(revision), actionsHead, continue: next });
  }
  return chunks();
}

/** Writes a Kubernetes list in pieces. `metadata` comes last, when `continue` is known. */
export class ListWriter {
  #opening: string;
  #empty = true;

  constructor(kind: string) {
    this.#opening = `{"kind":"${kind}","apiVersion":"v1","items":[`;
  }

  items(items: readonly unknown[]): string {
    if (items.length === 0) return this.#open();
    const separator = this.#empty ? "" : ",";
    this.#empty = false;
    return this.#open() + separator + JSON.stringify(items).slice(1, -1);
  }

  end(metadata: object): string {
    return `${this.#open()}],"metadata":${JSON.stringify(metadata)}}\n`;
  }

  #open(): string {
    const opening = this.#opening;
    this.#opening = "";
    return opening;
  }
}

function encodeContinuation(continuation: Continuation): string {
  return Buffer.from(JSON.stringify(continuation)).toString("base64url");
}

function decodeContinuation(token: string): Continuation {
  try {
    return continuationSchema.parse(JSON.parse(Buffer.from(token, "base64url").toString()));
  } catch {
    throw new ApiError("BadRequest", "continue must be the metadata.continue of an earlier list");
  }
}
