import { type ClientHttp2Session, connect, type IncomingHttpHeaders } from "node:http2";
import type { Socket } from "node:net";
import type { Check, Observer, Ready } from "../check.ts";
import type { GrpcTarget } from "../job.ts";
import { joinHostPort } from "../net/connection.ts";
import { openSocket } from "../net/socket.ts";
import {
  describeError,
  doubtful,
  HungUp,
  isResourceError,
  observationOf,
  type Sighting,
  timedOut,
} from "../observation.ts";
import { PROBE_AGENT } from "../user-agent.ts";
import { encodeRequest } from "./messages.ts";
import { judgeReply, rpcFailure } from "./reply.ts";

/** The kubelet's client keeps connecting until the timeout, and this is its first back-off. */
const RECONNECT_MS = 1000;

/** A health response is seven bytes. */
const MAX_REPLY_BYTES = 10 * 1024;

/** Calls grpc.health.v1.Health/Check on a new connection. */
export class GrpcCheck implements Check {
  readonly #target: Ready<GrpcTarget>;
  readonly #addresses: readonly string[];
  readonly #observer: Observer;
  #stopDialling: (() => void) | undefined;
  #reconnect: NodeJS.Timeout | undefined;
  #socket: Socket | undefined;
  #session: ClientHttp2Session | undefined;
  #calling = false;
  #refused = false;
  #connectProblem = "no answer";

  constructor(target: Ready<GrpcTarget>, addresses: readonly string[], observer: Observer) {
    this.#target = target;
    this.#addresses = addresses;
    this.#observer = observer;
    this.#dial();
  }

  cancel(): void {
    const session = this.#session;
    this.#session = undefined;
    clearTimeout(this.#reconnect);
    this.#stopDialling?.();
    session?.destroy();
    // The session only ends its side, and would wait for ever for a hung server to end the other.
    const socket = this.#socket;
    if (socket) setImmediate(() => socket.destroy());
  }

  atTimeout(within: string): Sighting {
    if (this.#calling) {
      return doubtful(timedOut(`timeout: health rpc did not complete within ${within}`));
    }
    const connecting = `connect service "${this.#authority()}"`;
    const seen = timedOut(
      `timeout: failed to ${connecting} within ${within}: ${this.#connectProblem}`,
    );
    return this.#refused ? seen : doubtful(seen);
  }

  #authority(): string {
    return joinHostPort(this.#target.host, this.#target.port);
  }

  #dial(): void {
    const { host, port, security } = this.#target;
    const endpoint = {
      host,
      addresses: this.#addresses,
      port,
      tls: security !== undefined,
      security,
    };
    const listener = {
      onConnect: (socket: Socket) => this.#openSession(socket),
      onError: (error: Error) => this.#onError(error),
    };
    this.#stopDialling = openSocket(endpoint, listener, ["h2"]);
  }

  #openSession(socket: Socket): void {
    // The URL is never dialled or sent, and a real host need not be one that `URL` accepts.
    const session = connect(this.#target.security ? "https://unused" : "http://unused", {
      createConnection: () => socket,
      settings: { enablePush: false },
    });
    this.#refused = false;
    this.#socket = socket;
    this.#session = session;
    const onError = (error: Error) => this.#session === session && this.#onError(error);
    session
      .on("error", onError)
      .on("close", () => onError(new HungUp("the connection closed")))
      // The server's settings are the first sign that it speaks HTTP/2. The call waits for the
      // rest of that read, which may close the session.
      .once("remoteSettings", () => setImmediate(() => this.#call(session)));
  }

  #call(session: ClientHttp2Session): void {
    if (session.closed || session.destroyed) return;
    this.#calling = true;
    const stream = session.request({
      ":method": "POST",
      ":authority": this.#authority(),
      ":path": "/grpc.health.v1.Health/Check",
      "content-type": "application/grpc",
      "user-agent": PROBE_AGENT,
      te: "trailers",
    });

    const fields: IncomingHttpHeaders = {};
    let body = Buffer.alloc(0);
    stream
      .on("response", (headers) => Object.assign(fields, headers))
      .on("trailers", (trailers) => Object.assign(fields, trailers))
      .on("data", (chunk: Buffer) => {
        body = Buffer.concat([body, chunk]);
        if (body.length > MAX_REPLY_BYTES) this.#observer.observe(rpcFailure("reply too large"));
      })
      .on("error", (error) => this.#onError(error))
      .on("close", () => this.#observer.observe(judgeReply(fields, body)))
      .end(encodeRequest(this.#target.service));
  }

  #onError(error: Error): void {
    if (isResourceError(error)) {
      this.#observer.observe(observationOf(error));
    } else if (this.#calling) {
      this.#observer.observe(doubtful(rpcFailure(error.message)));
    } else {
      this.cancel();
      this.#connectProblem = describeError(error);
      this.#refused = observationOf(error).outcome === "failure";
      this.#reconnect = setTimeout(() => this.#dial(), RECONNECT_MS);
    }
  }
}
