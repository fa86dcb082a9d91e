/** Things on the loopback address for the engine to probe and to ask. */
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";

export interface WebTarget {
  readonly port: number;
  /** Paths whose requests are never answered. `/status/500` gives that status. */
  readonly hung: Set<string>;
  /** What a path that names no status is answered with. */
  status: number;
  requests: number;
}

export async function startWebTarget(t: TestContext, replyMs = 0): Promise<WebTarget> {
  const server = createServer(({ url = "" }, response) => {
    target.requests++;
    if (target.hung.has(url)) return;
    response.statusCode = Number(/^\/status\/(\d+)$/.exec(url)?.[1] ?? target.status);
    setTimeout(() => response.end(), replyMs);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());

  const { port } = server.address() as AddressInfo;
  const target: WebTarget = { port, hung: new Set(), status: 200, requests: 0 };
  return target;
}

export interface NameServer {
  readonly address: string;
  hung: boolean;
  ignoredQueries: number;
}

const HEADER_BYTES = 12;
const TYPE_A = 1;
/** The name in the question, type A, class IN, one second to live, 127.0.0.1. */
const LOOPBACK_RECORD = Buffer.from([0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 1, 0, 4, 127, 0, 0, 1]);

/** Says that every name is 127.0.0.1, or nothing at all while it is `hung`. */
export async function startNameServer(t: TestContext): Promise<NameServer> {
  const socket = createSocket("udp4", (query, from) => {
    if (server.hung) server.ignoredQueries++;
    else socket.send(answerTo(query), from.port, from.address);
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");
  t.after(() => void socket.close());

  const address = `127.0.0.1:${socket.address().port}`;
  const server: NameServer = { address, hung: false, ignoredQueries: 0 };
  return server;
}

function answerTo(query: Buffer): Buffer {
  const typeAt = query.indexOf(0, HEADER_BYTES) + 1;
  const records = query.readUInt16BE(typeAt) === TYPE_A ? [LOOPBACK_RECORD] : [];
  const flagsAndCounts = Buffer.from([0x81, 0x80, 0, 1, 0, records.length, 0, 0, 0, 0]);
  const question = query.subarray(HEADER_BYTES, typeAt + 4);
  return Buffer.concat([query.subarray(0, 2), flagsAndCounts, question, ...records]);
}
