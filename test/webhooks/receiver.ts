/** A webhook's receiver on the loopback address. */
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { eventually } from "../support/eventually.ts";

export interface Received {
  readonly id: string;
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
  /** `data` of the default body. */
  readonly data: Readonly<Record<string, unknown>>;
}

export interface TestReceiver {
  readonly origin: string;
  readonly requests: Received[];
  /** Gives a status, or nothing if it leaves the request hanging or answers it itself. */
  answer(request: Received, response: ServerResponse): number | undefined;
  /** Waits until there have been this many requests. */
  received(count: number): Promise<Received[]>;
}

export async function startReceiver(t: TestContext, port = 0): Promise<TestReceiver> {
  const server = createServer(async (incoming, response) => {
    const { headers, url: path = "" } = incoming;
    const body = await text(incoming);
    const { data } = JSON.parse(body);
    const request = { id: String(headers["webhook-id"]), path, headers, body, data };
    requests.push(request);
    const status = receiver.answer(request, response);
    if (status) response.writeHead(status).end();
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());

  const requests: Received[] = [];
  const receiver: TestReceiver = {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    answer: () => 200,
    async received(count) {
      await eventually(`${count} requests`, () => requests.length >= count);
      return requests;
    },
  };
  return receiver;
}
