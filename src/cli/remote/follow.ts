/** A list, and then its changes, for as long as the caller reads on. */
import { setTimeout as sleep } from "node:timers/promises";
import { type EngineClient, listPath } from "./client.ts";
import { isRefusal, Refusal, Unreachable } from "./failures.ts";
import { itemsOf, type ListOf, type Table } from "./objects.ts";
import { pagesOf, type Scope } from "./selection.ts";

export type News<Item> =
  /** A listing begins, and what was known before it may be out of date. */
  | { readonly type: "listing"; readonly again: boolean }
  | { readonly type: "page"; readonly items: readonly Item[] }
  | { readonly type: "listed" }
  | { readonly type: "outage" }
  | { readonly type: "ADDED" | "MODIFIED" | "DELETED"; readonly items: readonly Item[] };

interface FollowOptions {
  /** With `TABLE`, the items are rows. */
  readonly accept?: string;
  /** Ends the news, with no error. */
  readonly signal: AbortSignal;
}

interface WatchLine {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK" | "ERROR";
  readonly object: Partial<Table> & { readonly code?: number; readonly message?: string };
}

const GONE = 410;
const RETRY_MS = 500;

/** Long enough for an engine to be restarted. */
const MAX_OUTAGE_MS = 30_000;

/** Outlasts an outage once it has been answered, and lists again if changes were missed. */
export async function* follow<Item>(
  client: EngineClient,
  scope: Scope,
  options: FollowOptions,
): AsyncGenerator<News<Item>> {
  const { resource, namespace, ...selectors } = scope;
  let resourceVersion: string | undefined;
  let wasListed = false;
  let outageSinceMs: number | undefined;

  async function* list(): AsyncGenerator<News<Item>> {
    let first: string | undefined;
    for await (const page of pagesOf<ListOf<Item> | Table>(client, scope, options)) {
      if (first === undefined) yield { type: "listing", again: wasListed };
      first ??= page.metadata.resourceVersion ?? "";
      yield { type: "page", items: itemsOf(page) };
    }
    resourceVersion = first;
    wasListed = true;
    yield { type: "listed" };
  }

  async function* watch(): AsyncGenerator<News<Item>> {
    const query = { ...selectors, watch: true, allowWatchBookmarks: true, resourceVersion };
    const chunks = await client.stream(listPath(resource, namespace), { ...options, query });
    outageSinceMs = undefined;
    for await (const line of linesOf(chunks)) {
      const { type, object } = client.parse<WatchLine>(line);
      if (type === "ERROR") throw new Refusal(object.code ?? 500, object.message ?? "");
      resourceVersion = object.metadata?.resourceVersion ?? resourceVersion;
      if (type !== "BOOKMARK") yield { type, items: (object.rows ?? [object]) as Item[] };
    }
  }

  while (!options.signal.aborted) {
    try {
      if (resourceVersion === undefined) yield* list();
      yield* watch();
    } catch (error) {
      if (options.signal.aborted) return;
      if (isRefusal(error, GONE)) {
        resourceVersion = undefined;
      } else {
        const mayPass = wasListed && (error instanceof Unreachable || isRefusal(error, 429, 503));
        if (mayPass && outageSinceMs === undefined) yield { type: "outage" };
        outageSinceMs ??= performance.now();
        if (!mayPass || performance.now() - outageSinceMs > MAX_OUTAGE_MS) throw error;
      }
    }
    await sleep(RETRY_MS);
  }
}

/** Keep-alive spaces are dropped, and so is a last line that was cut short. */
async function* linesOf(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let partial = "";
  for await (const chunk of chunks) {
    const lines = (partial.trimStart() + chunk).split("\n");
    partial = lines.pop() ?? "";
    yield* lines.filter((line) => line.trim() !== "");
  }
}
