import type { Dispatcher } from "undici";
import { connect } from "../net/connect.ts";
import type { Connection, ConnectionListener, Endpoint } from "../net/connection.ts";
import { ResponseParser, type ResponseSink } from "./response-parser.ts";

/** The part of undici's interface that probes use. Its own `Client` fits it too. */
export interface HttpDispatcher {
  dispatch(options: RequestOptions, handler: Dispatcher.DispatchHandler): boolean;
}

export interface RequestOptions extends Dispatcher.DispatchOptions {
  /** Names and values in turn, Host among them, already checked and one character to a byte. */
  headers: string[];
  /** One character to a byte. */
  body?: string;
}

export type DispatcherFor = (endpoint: Endpoint) => HttpDispatcher;

const NO_HEADERS = Object.freeze({});

/**
 * Sends each request on a new connection, at about half the CPU of undici's client.
 * Of the response's headers it passes on only Location.
 */
export class OneShotDispatcher implements HttpDispatcher {
  readonly #endpoint: Endpoint;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  dispatch(options: RequestOptions, handler: Dispatcher.DispatchHandler): boolean {
    const exchange = new Exchange(this.#endpoint, formatRequest(options), handler);
    handler.onRequestStart?.(exchange, undefined);
    return true;
  }
}

function formatRequest({ method, path, headers, body }: RequestOptions): string {
  let request = `${method} ${path} HTTP/1.1\r\n`;
  for (let at = 0; at < headers.length; at += 2) {
    request += `${headers[at]}: ${headers[at + 1]}\r\n`;
  }
  if (body === undefined) return `${request}Connection: close\r\n\r\n`;
  return `${request}Content-Length: ${body.length}\r\nConnection: close\r\n\r\n${body}`;
}

class Exchange implements Dispatcher.DispatchController, ConnectionListener, ResponseSink {
  aborted = false;
  reason: Error | null = null;
  readonly paused = false;
  readonly #request: string;
  readonly #handler: Dispatcher.DispatchHandler;
  readonly #parser = new ResponseParser(this);
  readonly #connection: Connection;
  #ended = false;

  constructor(endpoint: Endpoint, request: string, handler: Dispatcher.DispatchHandler) {
    this.#request = request;
    this.#handler = handler;
    this.#connection = connect(endpoint, this);
  }

  abort(reason: Error): void {
    if (this.#ended) return;
    this.aborted = true;
    this.reason = reason;
    this.onError(reason);
  }

  pause(): void {
    throw new Error("a one-shot request cannot be paused");
  }

  resume(): void {}

  onOpen(): void {
    this.#connection.write(this.#request);
  }

  onBytes(buffer: Buffer, length: number): void {
    try {
      this.#parser.push(buffer, length);
    } catch (error) {
      this.onError(error as Error);
    }
  }

  onEnd(): void {
    try {
      this.#parser.end();
    } catch (error) {
      this.onError(error as Error);
    }
  }

  onError(error: Error): void {
    this.#close();
    this.#handler.onResponseError?.(this, error);
  }

  onHead(status: number, location: string | undefined): void {
    const headers = location === undefined ? NO_HEADERS : { location };
    this.#handler.onResponseStart?.(this, status, headers);
    // Its headers describe a body that is not sent.
    if (!this.#ended && this.#request.startsWith("HEAD ")) this.onComplete();
  }

  onBody(chunk: Buffer): void {
    this.#handler.onResponseData?.(this, chunk);
  }

  onComplete(): void {
    this.#close();
    this.#handler.onResponseEnd?.(this, NO_HEADERS);
  }

  #close(): void {
    this.#ended = true;
    this.#parser.stop();
    this.#connection.close();
  }
}
