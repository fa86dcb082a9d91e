import type { Dispatcher } from "undici";
import type { Endpoint } from "../net/connection.ts";
import { type HttpDispatcher, OneShotDispatcher } from "./one-shot.ts";
import { type HttpRequest, headersWithReferer, redirected } from "./request.ts";

/** The kubelet reads this much of a body, and is content if there is more. */
const MAX_BODY_BYTES = 10 * 1024;
/** Go reads this much of a redirect's body before it moves on. */
const MAX_REDIRECT_BODY_BYTES = 2 * 1024;
const MAX_REQUESTS = 10;
const REDIRECT_STATUSES: ReadonlySet<number> = new Set([301, 302, 303, 307, 308]);

/** Shared, since building an error costs a stack trace and nobody sees this one. */
const ABANDONED = new Error("the rest of the response is not needed");

type Controller = Dispatcher.DispatchController;

/** Hears one of the two, once. */
export interface GetListener {
  /** `body` is kept only for a status of 300 to 399, the one case in which it is shown. */
  onResponse(status: number, body: string): void;
  /** `status` is that of a final response whose body broke. */
  onError(error: Error, status: number | undefined): void;
}

export type DispatcherFor = (endpoint: Endpoint) => HttpDispatcher;

const oneShot: DispatcherFor = (endpoint) => new OneShotDispatcher(endpoint);

/** A GET as the kubelet makes it: redirects are followed on the same host, and a body is bounded. */
export class HttpGet implements Dispatcher.DispatchHandler {
  /** The final response's status, once its head has arrived. */
  status: number | undefined;
  readonly #dispatcherFor: DispatcherFor;
  #listener: GetListener | undefined;
  #request: HttpRequest;
  #requests = 0;
  #controller: Controller | undefined;
  #redirect: HttpRequest | Error | undefined;
  #bodyBytes = 0;
  #keptBody: Buffer[] | undefined;

  constructor(request: HttpRequest, listener: GetListener, dispatcherFor: DispatcherFor = oneShot) {
    this.#request = request;
    this.#listener = listener;
    this.#dispatcherFor = dispatcherFor;
    this.#send(request.headers);
  }

  cancel(): void {
    this.#listener = undefined;
    this.#abandonResponse();
  }

  onRequestStart(controller: Controller): void {
    this.#controller = controller;
    if (!this.#listener) this.#abandonResponse();
  }

  onResponseStart(_: Controller, status: number, headers: Record<string, unknown>): void {
    const { location } = headers;
    if (typeof location === "string" && location !== "" && REDIRECT_STATUSES.has(status)) {
      this.#redirect = redirected(this.#request, location);
      if (this.#redirect) return;
    }
    this.status = status;
    if (status >= 300 && status < 400) this.#keptBody = [];
  }

  onResponseData(_: Controller, chunk: Buffer): void {
    this.#keptBody?.push(Buffer.from(chunk.subarray(0, MAX_BODY_BYTES - this.#bodyBytes)));
    this.#bodyBytes += chunk.length;
    if (this.#bodyBytes < (this.#redirect ? MAX_REDIRECT_BODY_BYTES : MAX_BODY_BYTES)) return;
    this.#abandonResponse();
    this.onResponseEnd();
  }

  onResponseEnd(): void {
    this.#controller = undefined;
    if (this.#redirect) {
      this.#follow(this.#redirect);
      return;
    }
    const body = this.#keptBody ? Buffer.concat(this.#keptBody).toString() : "";
    this.#listener?.onResponse(this.status ?? 0, body);
  }

  onResponseError(_: Controller, error: Error): void {
    if (error === ABANDONED) return;
    this.#controller = undefined;
    // A redirect's body is of no consequence.
    if (this.#redirect) this.#follow(this.#redirect);
    else this.#listener?.onError(error, this.status);
  }

  #send(headers: string[]): void {
    this.#requests++;
    const request = this.#request;
    this.#dispatcherFor(request).dispatch({ method: "GET", path: request.path, headers }, this);
  }

  #follow(next: HttpRequest | Error): void {
    this.#redirect = undefined;
    this.#bodyBytes = 0;
    if (next instanceof Error) {
      this.#listener?.onError(next, undefined);
    } else if (this.#requests === MAX_REQUESTS) {
      this.#listener?.onError(new Error(`stopped after ${MAX_REQUESTS} redirects`), undefined);
    } else if (this.#listener) {
      const headers = headersWithReferer(next, this.#request);
      this.#request = next;
      this.#send(headers);
    }
  }

  #abandonResponse(): void {
    this.#controller?.abort(ABANDONED);
    this.#controller = undefined;
  }
}
