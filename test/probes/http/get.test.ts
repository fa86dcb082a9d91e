import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "undici";
import { type DispatcherFor, HttpGet } from "../../../src/probes/http/get.ts";
import { firstRequest } from "../../../src/probes/http/request.ts";
import { httpTarget } from "../support/probe.ts";
import { serve } from "../support/servers.ts";

test("the same GET runs on undici's own client", async (t) => {
  const replies = {
    "/": ["HTTP/1.1 302 X\r\nLocation: /b\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"],
    "/b": ["HTTP/1.1 399 X\r\nContent-Length: 4\r\n\r\nhere"],
  };
  const { port } = await serve(t, { replies });
  const client = new Client(`http://127.0.0.1:${port}`);
  t.after(() => client.destroy());
  const undici: DispatcherFor = () => client;

  const response = await new Promise((resolve, onError) => {
    const request = firstRequest(httpTarget(port), ["127.0.0.1"], "agent");
    new HttpGet(request, { onResponse: (...seen) => resolve(seen), onError }, undici);
  });
  assert.deepEqual(response, [399, "here"]);
});
