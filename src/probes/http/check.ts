import type { Check, Observer } from "../check.ts";
import type { HttpTarget } from "../job.ts";
import {
  doubtful,
  failureWithStatus,
  observationOf,
  type Sighting,
  SUCCESS,
  timedOut,
  unknown,
  warning,
} from "../observation.ts";
import { PROBE_AGENT } from "../user-agent.ts";
import { type GetListener, HttpGet } from "./get.ts";
import { firstRequest, type HttpRequest, headerProblem, urlOf } from "./request.ts";

/** Starts an httpGet probe, or reports at once why it cannot be sent. */
export function checkHttp(
  target: HttpTarget,
  addresses: readonly string[],
  observer: Observer,
): Check | undefined {
  const problem = headerProblem(target);
  if (!problem) return new HttpCheck(firstRequest(target, addresses, PROBE_AGENT), observer);
  observer.observe(unknown("setup", problem));
  return undefined;
}

class HttpCheck implements Check, GetListener {
  readonly #request: HttpRequest;
  readonly #observer: Observer;
  readonly #get: HttpGet;

  constructor(request: HttpRequest, observer: Observer) {
    this.#request = request;
    this.#observer = observer;
    this.#get = new HttpGet(request, this);
  }

  onResponse(status: number, body: string): void {
    this.#observer.observe(judge(status, body));
  }

  onError(error: Error, status: number | undefined): void {
    const failed = status !== undefined && !passes(status);
    this.#observer.observe(failed ? judge(status, "") : observationOf(error, this.#prefix()));
  }

  cancel(): void {
    this.#get.cancel();
  }

  atTimeout(within: string): Sighting {
    const { status } = this.#get;
    const what = status === undefined ? "no response" : `status ${status}, but no end of the body`;
    const seen = timedOut(`${this.#prefix()}timeout: ${what} within ${within}`);
    const hasFailed = status !== undefined && judge(status, "").outcome === "failure";
    return hasFailed ? seen : doubtful(seen);
  }

  /** Leaves out the query, which may hold a token. */
  #prefix(): string {
    return `Get "${urlOf(this.#request).replace(/\?.*/s, "")}": `;
  }
}

function passes(status: number): boolean {
  return status >= 200 && status < 400;
}

function judge(status: number, body: string): Sighting {
  if (!passes(status))
    return failureWithStatus(status, `HTTP probe failed with statuscode: ${status}`);
  return status < 300 ? SUCCESS : warning(`Probe terminated redirects, Response body: ${body}`);
}
