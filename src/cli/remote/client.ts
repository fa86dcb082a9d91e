import { setTimeout as sleep } from "node:timers/promises";
import { Agent, type Dispatcher, request } from "undici";
import type { PodRef } from "../../spec/model.ts";
import type { Settings } from "../settings/table.ts";
import { type Connection, connectionOf } from "./connection.ts";
import { notAnEngine, refusalOf, unreachable } from "./failures.ts";

/** Parameters that are undefined are left out. */
export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

export interface Call {
  readonly query?: Query;
  /** Sent as JSON. */
  readonly json?: unknown;
  readonly accept?: string;
  /** Ends the call, which then rejects with its reason. */
  readonly signal?: AbortSignal;
}

export interface ListPage {
  readonly metadata: { readonly resourceVersion?: string; readonly continue?: string };
}

type Method = "GET" | "POST" | "PUT" | "DELETE";

const CONNECT_TIMEOUT_MS = 5000;
const ANSWER_TIMEOUT_MS = 60_000;
const ITEMS_PER_PAGE = 500;

/** A `Date` header has whole seconds and takes time to arrive, so it cannot show less. */
const MIN_SKEW_MS = 3000;

/** Long enough to outlast a shard that moves to another controller. */
const BUSY_RETRIES = { times: 10, waitMs: 500 };

/** The path of a pod, to which that of a subresource can be added. */
export function podPath({ namespace, name }: PodRef): string {
  return `${listPath("pods", namespace)}/${encodeURIComponent(name)}`;
}

/** With no namespace, the list is of all namespaces. */
export function listPath(resource: "pods" | "events", namespace: string | undefined): string {
  const scope = namespace === undefined ? "" : `/namespaces/${encodeURIComponent(namespace)}`;
  return `/api/v1${scope}/${resource}`;
}

export function dryRunQuery(isDryRun: boolean): Query {
  return { dryRun: isDryRun ? "All" : undefined };
}

export async function connect(settings: Settings): Promise<EngineClient> {
  return new EngineClient(await connectionOf(settings));
}

/** A running engine's API. Whatever goes wrong is thrown as a `UserError` that names the fix. */
export class EngineClient {
  readonly connection: Connection;
  readonly #agent: Agent;
  #skewMs = 0;

  constructor(connection: Connection) {
    this.connection = connection;
    this.#agent = new Agent({ connect: { ca: connection.ca, timeout: CONNECT_TIMEOUT_MS } });
  }

  /** The time by the engine's clock, against which its timestamps are to be read. */
  now(): number {
    return Date.now() + this.#skewMs;
  }

  get<T>(path: string, query?: Query): Promise<T> {
    return this.send("GET", path, { query });
  }

  async send<T>(method: Method, path: string, call: Call = {}): Promise<T> {
    const body = await this.#open(method, path, call, ANSWER_TIMEOUT_MS);
    const text = await body.text().catch((error: unknown) => this.#fail(error, call));
    return this.parse(text);
  }

  /** A Kubernetes list, a page at a time, so that neither side holds all of it. */
  async *pages<Page extends ListPage>(path: string, call: Call = {}): AsyncGenerator<Page> {
    let next: string | undefined;
    do {
      const query = { limit: ITEMS_PER_PAGE, ...call.query, continue: next };
      const page: Page = await this.send("GET", path, { ...call, query });
      if (!page?.metadata) throw notAnEngine(this.connection, "its answer is not a list");
      yield page;
      next = page.metadata.continue;
    } while (next);
  }

  /** Once the engine has agreed, gives the text as it arrives, however long the pauses. */
  async stream(path: string, call: Call = {}): Promise<AsyncIterable<string>> {
    return this.#textOf(await this.#open("GET", path, call, 0), call);
  }

  parse<T>(text: string): T {
    try {
      return JSON.parse(text);
    } catch {
      throw notAnEngine(this.connection, "its answer is not JSON");
    }
  }

  async *#textOf(body: AsyncIterable<Uint8Array>, call: Call): AsyncGenerator<string> {
    const decoder = new TextDecoder();
    try {
      for await (const chunk of body) yield decoder.decode(chunk, { stream: true });
    } catch (error) {
      this.#fail(error, call);
    }
  }

  async #open(method: Method, path: string, call: Call, bodyTimeout: number) {
    for (let retries = 0; ; retries++) {
      const { statusCode, headers, body } = await this.#request(method, path, call, bodyTimeout);
      const skewMs = Date.parse(String(headers.date)) - Date.now();
      this.#skewMs = Math.abs(skewMs) > MIN_SKEW_MS ? skewMs : 0;
      if (statusCode < 300) return body;

      const text = await body.text().catch(() => "");
      // A write that met a 503 may have been carried out, so only a read is repeated.
      const mayRetry = statusCode === 429 || (statusCode === 503 && method === "GET");
      if (!mayRetry || retries === BUSY_RETRIES.times) {
        throw refusalOf(statusCode, text, this.connection);
      }
      await sleep(BUSY_RETRIES.waitMs);
    }
  }

  #request(
    method: Method,
    path: string,
    call: Call,
    bodyTimeout: number,
  ): Promise<Dispatcher.ResponseData> {
    const { url, token } = this.connection;
    const given = Object.entries(call.query ?? {}).filter(([, value]) => value !== undefined);
    const body = call.json === undefined ? undefined : JSON.stringify(call.json);
    return request(url + path, {
      dispatcher: this.#agent,
      method,
      query: Object.fromEntries(given),
      headers: {
        accept: call.accept ?? "application/json, */*",
        authorization: token && `Bearer ${token}`,
        "content-type": body && "application/json",
      },
      body,
      signal: call.signal,
      headersTimeout: ANSWER_TIMEOUT_MS,
      bodyTimeout,
    }).catch((error: unknown) => this.#fail(error, call));
  }

  #fail(error: unknown, { signal }: Call): never {
    signal?.throwIfAborted();
    throw unreachable(error, this.connection);
  }
}
