import type { Dispatcher } from "undici";
import type { Endpoint } from "../net/connection.ts";
import { openSocket } from "../net/socket.ts";
import { ClientConnection, type ClientOptions } from "./client-connection.ts";
import type { RequestOptions } from "./one-shot.ts";

export interface ExchangeSetup {
  readonly endpoint: Endpoint;
  readonly request: RequestOptions;
  readonly options: ClientOptions;
  readonly handler: Dispatcher.DispatchHandler;
  /** Takes a connection whose response is complete. */
  keep(connection: ClientConnection): void;
}

/** One request through undici's client. Unlike undici's own, it can be aborted while it connects. */
export class PooledExchange implements Dispatcher.DispatchController {
  aborted = false;
  reason: Error | null = null;
  readonly paused = false;
  readonly #setup: ExchangeSetup;
  #stopOpening: (() => void) | undefined;
  #connection: ClientConnection | undefined;

  constructor(setup: ExchangeSetup) {
    this.#setup = setup;
  }

  start(kept: ClientConnection | undefined): void {
    const { endpoint, options, handler } = this.#setup;
    handler.onRequestStart?.(this, undefined);
    if (kept) {
      // A server may close a kept connection at any time, so only a new one can show a failure.
      this.#send(kept, () => this.start(undefined));
      return;
    }
    const onError = (error: Error) => handler.onResponseError?.(this, error);
    this.#stopOpening = openSocket(
      endpoint,
      {
        onConnect: (socket) => this.#send(new ClientConnection(socket, endpoint, options), onError),
        onError,
      },
      options.http2 ? ["h2", "http/1.1"] : undefined,
    );
  }

  abort(reason: Error): void {
    this.aborted = true;
    this.reason = reason;
    this.#stopOpening?.();
    this.#connection?.close();
    this.#connection = undefined;
  }

  pause(): void {
    throw new Error("a probe's request cannot be paused");
  }

  resume(): void {}

  #send(connection: ClientConnection, onError: (error: Error) => void): void {
    const { endpoint, request, handler, keep } = this.#setup;
    const isCurrent = () => this.#connection === connection;
    this.#connection = connection;
    connection.send(request, {
      // undici tells this kind of handler from its older one by this method.
      onRequestStart: () => {},
      onResponseStart: (_, status, headers) => {
        const isInterim = status < 200;
        if (!isCurrent() || isInterim) return;
        connection.showCertificateTo(endpoint);
        handler.onResponseStart?.(this, status, headers);
      },
      onResponseData: (_, chunk) => isCurrent() && handler.onResponseData?.(this, chunk),
      onResponseEnd: (_, trailers) => {
        if (!isCurrent()) return;
        this.#connection = undefined;
        keep(connection);
        handler.onResponseEnd?.(this, trailers);
      },
      onResponseError: (_, error) => {
        if (!isCurrent()) return;
        this.#connection = undefined;
        connection.close();
        onError(error);
      },
    });
  }
}
