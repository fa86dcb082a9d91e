import { createRequire } from "node:module";
import type { Endpoint } from "../net/connection.ts";
import type { ClientConnection, ClientOptions } from "./client-connection.ts";
import type { DispatcherFor, RequestOptions } from "./one-shot.ts";
import { PooledExchange } from "./pooled-exchange.ts";

/** A container's three probes may overlap. */
const MAX_KEPT_PER_TARGET = 3;

/** Sends requests with undici's own client, and keeps their connections if asked to. */
export class ConnectionPool {
  readonly #maxKept: number;
  readonly #kept = new Map<string, Set<ClientConnection>>();
  #keptCount = 0;
  #closed = false;

  constructor(maxKept: number) {
    this.#maxKept = maxKept;
  }

  /** The first call loads undici, so make it before a probe's time starts. */
  dispatchers(how: Omit<ClientOptions, "undici">): DispatcherFor {
    const options: ClientOptions = { ...how, undici: loadUndici() };
    return (endpoint) => ({
      dispatch: (request, handler) => {
        const key = keyOf(endpoint, request, options);
        const keep = (connection: ClientConnection) => this.#keep(key, connection);
        const exchange = new PooledExchange({ endpoint, request, options, handler, keep });
        exchange.start(options.keepAlive ? this.#take(key) : undefined);
        return true;
      },
    });
  }

  close(): void {
    this.#closed = true;
    for (const connections of this.#kept.values()) {
      for (const connection of connections) connection.close();
    }
  }

  #take(key: string): ClientConnection | undefined {
    const [connection] = this.#kept.get(key) ?? [];
    if (connection) this.#forget(key, connection);
    return connection;
  }

  /** A full pool turns newcomers away. Evicting would leave a large fleet with no reuse at all. */
  #keep(key: string, connection: ClientConnection): void {
    const connections = this.#kept.get(key) ?? new Set();
    const isFull = this.#keptCount >= this.#maxKept || connections.size >= MAX_KEPT_PER_TARGET;
    if (this.#closed || isFull || !connection.rest(() => this.#forget(key, connection))) {
      connection.close();
      return;
    }
    this.#kept.set(key, connections.add(connection));
    this.#keptCount++;
  }

  #forget(key: string, connection: ClientConnection): void {
    const connections = this.#kept.get(key);
    if (connections?.delete(connection)) this.#keptCount--;
    if (connections?.size === 0) this.#kept.delete(key);
  }
}

let undici: ClientOptions["undici"] | undefined;

/** Not `import()`, which would remember for good that it once ran out of file handles. */
function loadUndici(): ClientOptions["undici"] {
  undici ??= createRequire(import.meta.url)("undici") as ClientOptions["undici"];
  return undici;
}

/** A name that moves, or a certificate that is rotated, gets a new connection. */
function keyOf(endpoint: Endpoint, { headers }: RequestOptions, { http2 }: ClientOptions): string {
  const { host, addresses, port, tls, security } = endpoint;
  const hostHeader = headers[1];
  return [host, addresses.toSorted(), port, tls, security?.id, http2, hostHeader].join(" ");
}
