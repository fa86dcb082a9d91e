import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import type { Client, Dispatcher } from "undici";
import type { Endpoint } from "../net/connection.ts";
import { HungUp } from "../observation.ts";
import type { RequestOptions } from "./one-shot.ts";
import { MAX_HEAD_BYTES } from "./response-parser.ts";

const MAX_IDLE_MS = 120_000;

/** Now and then a probe must show that the server still accepts, and which certificate it has. */
const MAX_AGE_MS = 300_000;

/** Keeps firewalls from forgetting an idle connection, and finds a peer that has vanished. */
const TCP_KEEP_ALIVE_MS = 15_000;

/** The client manages the connection, and throws if it is given these. */
const CONNECTION_HEADERS =
  /^(?:(?:proxy-)?connection|keep-alive|upgrade|expect|te|http2-settings)$/;

export interface ClientOptions {
  readonly undici: { readonly Client: typeof Client };
  readonly keepAlive: boolean;
  readonly http2: boolean;
}

/**
 * undici's client on one socket that we opened, so that addresses and TLS follow the same rules as
 * for any probe. It carries one request at a time, so that a slow one delays no other.
 */
export class ClientConnection {
  readonly #socket: Socket;
  readonly #client: Client;
  readonly #keepAlive: boolean;
  readonly #openedAtMs = performance.now();
  #idleTimer: NodeJS.Timeout | undefined;
  #onGone: (() => void) | undefined;
  #handedOver = false;

  constructor(socket: Socket, { tls }: Endpoint, { undici, keepAlive, http2 }: ClientOptions) {
    this.#socket = socket;
    this.#keepAlive = keepAlive;
    socket.setNoDelay().setKeepAlive(keepAlive, TCP_KEEP_ALIVE_MS);
    socket.once("close", () => this.close());
    // undici picks the protocol by this, and its own connector sets it so for cleartext HTTP/2.
    if (http2 && !tls) Object.assign(socket, { alpnProtocol: "h2" });

    // The origin is never dialled or sent. The probe's deadline stands in for every timeout.
    this.#client = new undici.Client(tls ? "https://unused" : "http://unused", {
      connect: (_, callback) =>
        queueMicrotask(() => {
          const isSpent = this.#handedOver || socket.destroyed;
          this.#handedOver = true;
          if (isSpent) callback(new HungUp("the connection closed without a reply"), null);
          else callback(null, socket);
        }),
      headersTimeout: 0,
      bodyTimeout: 0,
      pingInterval: 0,
      keepAliveTimeout: MAX_IDLE_MS,
      maxHeaderSize: MAX_HEAD_BYTES,
    });
  }

  /** Shows the endpoint's watcher the certificate of a connection that an earlier probe made. */
  showCertificateTo({ security }: Endpoint): void {
    if (this.#socket instanceof TLSSocket) security?.onSecured?.(this.#socket);
  }

  send({ method, path, headers, body }: RequestOptions, handler: Dispatcher.DispatchHandler): void {
    clearTimeout(this.#idleTimer);
    const bytes = body ? Buffer.from(body, "latin1") : null;
    const request = {
      method,
      path,
      headers: sendable(headers),
      body: bytes,
      reset: !this.#keepAlive,
    };
    this.#client.dispatch(request, handler);
  }

  /** Waits for the next request, and calls back if it closes first. False if it is of no more use. */
  rest(onGone: () => void): boolean {
    const isOld = performance.now() - this.#openedAtMs > MAX_AGE_MS;
    if (!this.#keepAlive || isOld || this.#socket.destroyed) return false;
    this.#onGone = onGone;
    this.#idleTimer = setTimeout(() => this.close(), MAX_IDLE_MS).unref();
    return true;
  }

  /** Safe to call twice, and from within undici's callbacks. */
  close(): void {
    clearTimeout(this.#idleTimer);
    this.#onGone?.();
    setImmediate(() => {
      this.#client.destroy().catch(() => {});
      this.#socket.destroy();
    });
  }
}

/** undici gives up on a request at this notice, although the server may well go on to answer it. */
export function isGracefulGoaway(error: Error): boolean {
  return error.message.endsWith('"GOAWAY" frame received with code 0');
}

/** Names are in lower case so that undici joins repeats, which HTTP/2 would otherwise refuse. */
function sendable(headers: readonly string[]): string[] {
  const kept: string[] = [];
  for (let at = 0; at < headers.length; at += 2) {
    const name = headers[at]?.toLowerCase() ?? "";
    if (!CONNECTION_HEADERS.test(name)) kept.push(name, headers[at + 1] ?? "");
  }
  return kept;
}
