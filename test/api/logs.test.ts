import assert from "node:assert/strict";
import { test } from "node:test";
import { PODS, pod, refusal, serve } from "./harness.ts";

test("a request for logs that there cannot be says why", async (t) => {
  const { call, create } = await serve(t);
  await create(pod("web"));
  await create(pod("pair", {}, { containers: [{ name: "a" }, { name: "b" }] }));
  const refused = async (path: string, code = 400) =>
    (await refusal(call("GET", `${PODS}/${path}`), code)).message;

  assert.match(await refused("web/log"), /external runtime.*read its logs where it runs/);
  assert.match(await refused("pair/log"), /must be specified.*\[a b\]/);
  assert.match(await refused("pair/log?container=c"), /container c is not valid/);
  assert.match(await refused("web/log?tailLines=-1"), /tailLines must be a whole number/);
  assert.match(await refused("web/log?sinceTime=5"), /sinceTime must be a time/);
  assert.match(await refused("nobody/log", 404), /"nobody" not found/);
});

test("a log is cut at its limit, and its source is let go when the reader leaves", async (t) => {
  const signals: AbortSignal[] = [];
  async function* endless(signal: AbortSignal) {
    signals.push(signal);
    while (!signal.aborted) yield "line\n";
  }
  const { call } = await serve(t, {
    faults: { logs: async (_pod, _request, signal) => endless(signal) },
  });
  assert.equal(await (await call("GET", `${PODS}/web/log?limitBytes=7`)).text(), "line\nli");

  const reader = (await call("GET", `${PODS}/web/log?follow=true`)).body?.getReader();
  await reader?.read();
  const released = new Promise((resolve) => signals[1]?.addEventListener("abort", resolve));
  await reader?.cancel();
  await released;
  assert.deepEqual(
    signals.map(({ aborted }) => aborted),
    [true, true],
  );
});
