import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { test } from "node:test";
import { retentions } from "../support/retention.ts";
import { answer, manyPods, OURS, PODS, pod, refusal, serve } from "./harness.ts";

const ACTIONS = `${OURS}/actions`;

/** Gives a function that waits for the next line. */
function linesOf(response: Response): () => Promise<string> {
  assert.ok(response.ok && response.body);
  const input = Readable.fromWeb(response.body);
  const lines = createInterface({ input })[Symbol.asyncIterator]();
  return async () => (await lines.next()).value;
}

async function firstOf(pending: Promise<Response>): Promise<Record<string, string>> {
  return JSON.parse(await linesOf(await pending)());
}

test("actions are followed from now, from the oldest, or from a cursor", async (t) => {
  const { call, create, engine } = await serve(t);
  await create(pod("before"));
  const head = await engine.fleet.actions.head();
  const fromNow = call("GET", ACTIONS);
  assert.equal((await fromNow).headers.get("fleetprobe-cursor"), head);
  await create(pod("after"));

  const live = await firstOf(fromNow);
  assert.deepEqual([live.v, live.pod], [1, "after"]);
  assert.equal((await firstOf(call("GET", `${ACTIONS}?after=oldest`))).pod, "before");
  assert.deepEqual(await firstOf(call("GET", `${ACTIONS}?after=${head}`)), live);

  const resumed = call("GET", `${ACTIONS}?after=${await engine.fleet.actions.head()}`);
  await answer(call("DELETE", `${PODS}/before`), 200);
  assert.equal((await firstOf(resumed)).pod, "before");
  await refusal(call("GET", `${ACTIONS}?after=yesterday`), 400);
});

test("server-sent events carry ids, and Last-Event-ID wins over the URL", async (t) => {
  const { call, create, engine } = await serve(t);
  await create(pod("web"));
  const head = await engine.fleet.events.head();
  const headers = { accept: "text/event-stream", "last-event-id": head };
  const response = await call("GET", `${OURS}/events?after=oldest`, undefined, headers);
  assert.equal(response.headers.get("content-type"), "text/event-stream");
  const next = linesOf(response);
  assert.deepEqual([await next(), await next()], [`id: ${head}`, ""]);

  await refusal(call("POST", `${PODS}/web/reports`, {}), 422);
  const id = await next();
  const event = JSON.parse((await next()).replace(/^data: /, ""));
  assert.deepEqual([id, event.reason, await next()], [`id: ${event.cursor}`, "ReportRejected", ""]);
});

test("a reader is told of a gap and of a new epoch", async (t) => {
  const { call, engine } = await serve(t, { engine: { retention: retentions(5) } });
  const head = await engine.fleet.actions.head();
  await answer(call("POST", `${OURS}/apply`, manyPods(50)), 200);
  const gap = await firstOf(call("GET", `${ACTIONS}?after=${head}`));
  assert.ok(gap.type === "gap" && Number(gap.missed) > 0);
  assert.equal((await firstOf(call("GET", `${ACTIONS}?after=999999999999999-1`))).type, "epoch");
});

test("HEAD does not wait on a stream, and closing the server ends one", async (t) => {
  const { api, call } = await serve(t);
  assert.equal(await (await call("HEAD", ACTIONS)).text(), "");
  const response = await call("GET", ACTIONS);
  await api.close();
  assert.equal(await response.text(), "");
});
