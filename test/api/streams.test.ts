import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, get, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { pino } from "pino";
import type { ApiEnv } from "../../src/api/http/routing.ts";
import { type StreamedBody, Streams } from "../../src/api/http/streams.ts";

async function open(t: TestContext, body: Omit<StreamedBody, "headers">): Promise<IncomingMessage> {
  const streams = new Streams(pino({ level: "silent" }));
  const app = new Hono<ApiEnv>().get("/", (c) => streams.send(c, { headers: {}, ...body }));
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const [response] = await once(get({ host: "127.0.0.1", port }), "response");
  return response;
}

test("a stalled reader holds back its source, which is closed when the reader leaves", async (t) => {
  const chunkCount = 2000;
  const closed = new EventTarget();
  let taken = 0;
  const response = await open(t, {
    *chunks() {
      try {
        for (; taken < chunkCount; taken++) yield "x".repeat(64 * 1024);
      } finally {
        closed.dispatchEvent(new Event("closed"));
      }
    },
  });
  for (let before = -1; taken !== before; await sleep(100)) before = taken;
  assert.ok(taken < chunkCount / 2, `${taken} chunks were taken`);

  response.destroy();
  await once(closed, "closed");
});

test("a source that fails breaks the connection, so the answer cannot pass for whole", async (t) => {
  const response = await open(t, {
    *chunks() {
      yield "half";
      throw new Error("the store went away");
    },
  });
  await assert.rejects(text(response), { code: "ECONNRESET" });
});

test("a quiet stream sends its headers at once, and then keep-alives", async (t) => {
  t.mock.timers.enable({ apis: ["setInterval"] });
  const response = await open(t, {
    keepAlive: " ",
    async *chunks(signal) {
      await once(signal, "abort");
      yield "";
    },
  });
  t.mock.timers.tick(15_000);
  assert.equal(String(await once(response, "data")), " ");
});
