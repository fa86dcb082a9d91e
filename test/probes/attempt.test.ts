import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { ProbeTarget } from "../../src/probes/job.ts";
import { freeze, httpTarget, newProber, probe, probeOnce, verdictOf } from "./support/probe.ts";
import { HOLD, listen, OK, type Script, serve } from "./support/servers.ts";

const host = "127.0.0.1";

test("a timeout is unknown after one freeze that ends just before it", async (t) => {
  const { port } = await serve(t, { onConnect: [HOLD] });
  const seen = probeOnce(newProber(t), httpTarget(port), 300);
  freeze(290);
  assert.equal(verdictOf(await seen), "unknown/stall");
});

test("short freezes add up", async (t) => {
  const { port } = await serve(t, { onConnect: [HOLD] });
  const seen = probeOnce(newProber(t), httpTarget(port), 800);
  for (let count = 0; count < 6; count++) await sleep(15).then(() => freeze(45));
  assert.equal(verdictOf(await seen), "unknown/stall");
});

test("a reply that came during a freeze is read before the timeout is declared", async (t) => {
  const server = createServer((socket) =>
    socket.once("data", () => {
      socket.end(OK);
      setImmediate(freeze, 1100);
    }),
  );
  const seen = await probeOnce(newProber(t), httpTarget(await listen(t, server)), 1000);
  assert.equal(seen.outcome, "success");
});

for (const kind of ["http", "https", "grpc"]) {
  test(`a hung ${kind} target fails, and its connection is closed`, async (t) => {
    const closings: Promise<unknown>[] = [];
    const server = createServer((socket) => closings.push(once(socket.resume(), "close")));
    const port = await listen(t, server);
    const target: ProbeTarget =
      kind === "grpc"
        ? { handler: "grpc", host, port, service: "" }
        : httpTarget(port, kind === "https" ? { tls: true } : {});
    const seen = await probe(newProber(t), target, 300);
    assert.ok(seen.outcome === "failure" && seen.timedOut, seen.message);
    assert.match(seen.message, /timeout: .* within 300ms/);
    await Promise.all(closings);
  });
}

test("a finished probe closes with FIN", async (t) => {
  const server = createServer();
  const seen = probe(newProber(t), httpTarget(await listen(t, server)));
  const socket: Socket = (await once(server, "connection"))[0];
  socket.once("data", () => socket.write(OK));
  await once(socket, "end");
  assert.equal((await seen).outcome, "success");
});

test("a reused socket carries nothing over from its last probe", async (t) => {
  const replies = {
    "/ok": [OK],
    "/until-close": ["HTTP/1.0 200 OK\r\n\r\nok"],
    "/extra": [OK, { fill: "a", bytes: 100_000 }],
    "/500": ["HTTP/1.1 500 X\r\n\r\n"],
    "/nothing": [],
  };
  const [open, closed] = await Promise.all([serve(t, { replies }), serve(t, { closed: true })]);
  const cases: [ProbeTarget, string][] = [
    [httpTarget(open.port, { path: "/ok" }), "success"],
    [httpTarget(open.port, { path: "/nothing" }), "failure"],
    [httpTarget(open.port, { path: "/until-close" }), "success"],
    [httpTarget(closed.port), "failure"],
    [{ handler: "tcpSocket", host, port: open.port }, "success"],
    [httpTarget(open.port, { path: "/extra" }), "success"],
    [httpTarget(open.port, { path: "/500" }), "failure"],
  ];
  const prober = newProber(t);
  const lanes = cases.map(async (_, lane) => {
    for (let turn = 0; turn < 70; turn++) {
      const [target, expected] = cases[(lane + turn) % cases.length] ?? assert.fail();
      const seen = await probe(prober, target);
      assert.equal(seen.outcome, expected, seen.message);
      assert.doesNotMatch(seen.message, /timeout/);
    }
  });
  await Promise.all(lanes);
});

test("a redirect to HTTPS on another port is followed", async (t) => {
  const secure = await serve(t, { tls: true, replies: { "*": ["HTTP/1.1 503 X\r\n\r\n"] } });
  const redirect = `HTTP/1.1 307 X\r\nLocation: https://${host}:${secure.port}/\r\n\r\n`;
  const { port } = await serve(t, { replies: { "*": [redirect] } });
  const seen = await probe(newProber(t), httpTarget(port));
  assert.equal(seen.message, "HTTP probe failed with statuscode: 503");
});

test("a message is one bounded line of plain text", async (t) => {
  const reply = ["HTTP/1.1 300 X\r\n\r\n\x1b[2J\n", { fill: "a", bytes: 50_000 }];
  const { port } = await serve(t, { replies: { "*": reply } });
  const { message } = await probe(newProber(t), httpTarget(port));
  assert.match(message, /^Probe terminated redirects, Response body: +\[2J a{900,1024}…$/);
});

test("a header that cannot be sent is our problem, and its value is not shown", async (t) => {
  const { port, requests } = await serve(t, { replies: { "*": [OK] } });
  const headers = [{ name: "X-Token", value: "secret\r\nX-Other: 1" }];
  const seen = await probe(newProber(t), httpTarget(port, { headers }));
  assert.equal(verdictOf(seen), "unknown/setup");
  assert.doesNotMatch(seen.message, /secret/);
  assert.deepEqual(requests, []);
});

const AFTER_A_FREEZE: [string, Script, string][] = [
  ["a 500", { replies: { "*": ["HTTP/1.1 500 X\r\n\r\n"] } }, "failure"],
  ["a 503 whose body hangs", { replies: { "*": ["HTTP/1.1 503 X\r\n\r\n", HOLD] } }, "failure"],
  ["a malformed reply", { replies: { "*": ["SSH-2.0\r\n"] } }, "failure"],
  ["a redirect loop", { replies: { "*": ["HTTP/1.1 302 X\r\nLocation: /\r\n\r\n"] } }, "failure"],
  ["a refusal", { closed: true }, "failure"],
  ["a gRPC status", { grpc: { code: 14 } }, "failure"],
  ["a gRPC refusal", { grpc: {}, closed: true }, "failure"],
  ["a 400", { replies: { "*": ["HTTP/1.1 400 X\r\n\r\n"] } }, "unknown/stall"],
  ["a 408", { replies: { "*": ["HTTP/1.1 408 X\r\n\r\n"] } }, "unknown/stall"],
  ["a hang-up", { replies: { "*": [] } }, "unknown/stall"],
  ["half a body", { replies: { "*": [OK.slice(0, -1)] } }, "unknown/stall"],
];

test("after a freeze, only what it could have caused is unknown", async (t) => {
  const served = await Promise.all(AFTER_A_FREEZE.map(([, script]) => serve(t, script)));
  const prober = newProber(t);
  const verdicts = served.map(async ({ port }, index) => {
    const [name, script] = AFTER_A_FREEZE[index] ?? assert.fail();
    const grpc: ProbeTarget = { handler: "grpc", host, port, service: "" };
    return [name, verdictOf(await probeOnce(prober, script.grpc ? grpc : httpTarget(port), 3000))];
  });
  freeze(400);
  const expected = AFTER_A_FREEZE.map(([name, , verdict]) => [name, verdict]);
  assert.deepEqual(await Promise.all(verdicts), expected);
});
