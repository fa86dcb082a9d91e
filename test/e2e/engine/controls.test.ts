import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it, type TestContext } from "node:test";
import type { PauseObject } from "../../../src/status/pause-object.ts";
import { folderWith, listOf, podOf, runCli, type Server, startRun } from "../../support/cli.ts";
import { launch, logged, PODS, podWhen, redisFor } from "../../support/deployment.ts";
import { startWebTarget } from "../../support/targets.ts";

const PAUSES = "/apis/fleetprobe/v1/pauses";

async function failingPods(t: TestContext, count: number): Promise<object[]> {
  const { port } = await startWebTarget(t);
  const httpGet = { host: "127.0.0.1", port, path: "/status/500" };
  const livenessProbe = { httpGet, periodSeconds: 1, timeoutSeconds: 20, failureThreshold: 1 };
  return Array.from({ length: count }, (_, n) => podOf(`web-${n}`, { livenessProbe }));
}

function fileOf(t: TestContext, text: string): string {
  return join(folderWith(t, { "pods.yaml": text }), "pods.yaml");
}

async function pause(server: Server, terms: object): Promise<string> {
  const response = await server.request("POST", PAUSES, terms);
  assert.equal(response.status, 201);
  return ((await response.json()) as PauseObject).id;
}

async function resume(server: Server, id: string): Promise<void> {
  assert.equal((await server.request("DELETE", `${PAUSES}/${id}`)).status, 200);
}

async function pausesOf(server: Server): Promise<string[]> {
  const { items } = (await (await server.request("GET", PAUSES)).json()) as {
    items: PauseObject[];
  };
  return items.map(({ id }) => id);
}

async function restartPausesAt(server: Server): Promise<number> {
  const metrics = await (await server.request("GET", "/metrics")).text();
  return Number(/^fleetprobe_pauses\{what="restarts"\} (\d+)$/m.exec(metrics)?.[1]);
}

const held = (server: Server, name: string, reason: string) =>
  podWhen(server, name, ({ status }) => status.reason === reason);

describe("operator controls", { concurrency: 4 }, () => {
  it("a pause outlives an embedded engine, and is no other engine's", async (t) => {
    const options = { env: { XDG_STATE_HOME: folderWith(t) } };
    const [pod] = await failingPods(t, 1);
    const first = await startRun(t, [], options);
    const id = await pause(first, { namespace: "default" });

    const twin = await startRun(t, [], options);
    assert.deepEqual(await pausesOf(twin), []);
    await pause(twin, { namespace: "other" });

    first.child.kill("SIGKILL");
    await first.ended;
    const again = await startRun(t, [], options);
    assert.deepEqual(await pausesOf(again), [id]);
    await again.request("POST", PODS, pod);
    await again.event("web-0", { outcome: "paused" });
    assert.deepEqual(
      again.actions().filter(({ type }) => type === "restart"),
      [],
    );

    await resume(again, id);
    await again.action({ type: "restart", reason: "LivenessFailed" });
  });

  it("an observing engine says so, and publishes no restart or stop", async (t) => {
    const server = await startRun(t, [fileOf(t, listOf(await failingPods(t, 1))), "--observe"]);
    await server.event("web-0", { outcome: "observed" });
    await server.request("DELETE", `${PODS}/web-0?gracePeriodSeconds=1`);
    await server.event("web-0", { reason: "Observed" });
    server.child.kill("SIGTERM");
    await server.ended;
    assert.deepEqual(
      server.actions().map(({ type }) => type),
      ["ready", "unready"],
    );
    assert.equal(logged(server, /^Only observing/).length, 1);
  });

  it("a misspelt annotation stops the start, with its line", async (t) => {
    const text = `apiVersion: v1
kind: Pod
metadata:
  name: web
  annotations:
    fleetprobe/observer: "true"
spec: {containers: [{name: app, image: web}]}`;
    const { code, stderr } = await runCli(t, ["run", "--listen", "127.0.0.1:0", fileOf(t, text)]);
    assert.equal(code, 2);
    assert.match(stderr, /pods\.yaml:6: .*write one of fleetprobe\/observe,/);
  });

  it("two controllers follow one pause through a rollback, a flush and a failover", async (t) => {
    const [{ url, client }, pods] = await Promise.all([redisFor(t), failingPods(t, 8)]);
    const names = pods.map((_, n) => `web-${n}`);
    const [a, b] = await Promise.all([
      launch(t, "run", url).ready(),
      launch(t, "controller", url).ready(),
    ]);
    const restarted = async () => {
      const entries = await client.xrange("fleetprobe:actions", "-", "+");
      const actions = entries.map(([, [, json]]) => JSON.parse(json ?? ""));
      return actions.filter(({ type }) => type === "restart").map(({ pod }) => pod);
    };

    const id = await pause(b, { all: true });
    assert.deepEqual([await restartPausesAt(a), await restartPausesAt(b)], [1, 1]);
    await a.request("POST", "/apis/fleetprobe/v1/apply", JSON.parse(listOf(pods)));
    for (const name of names) await held(a, name, "RestartPaused");

    const lifted = await pause(a, { namespace: "other" });
    const earlier = await client.hgetall("fleetprobe:pauses");
    await resume(b, lifted);
    assert.equal(await restartPausesAt(a), 1);
    const latest = await client.hget("fleetprobe:pauses", "json");
    const writtenBack = async () => (await client.hget("fleetprobe:pauses", "json")) === latest;
    await client.hset("fleetprobe:pauses", earlier);
    await a.until("the resume to be written back", writtenBack);
    assert.deepEqual(await restarted(), []);

    await client.flushall();
    await a.until("the pause to be written back", writtenBack);
    for (const name of names) await held(a, name, "RestartPaused");

    const [c] = await Promise.all([launch(t, "controller", url).ready(), b.child.kill("SIGKILL")]);
    assert.deepEqual(await pausesOf(c), [id]);
    assert.equal((await c.request("POST", `${PODS}/web-0/restart`)).status, 200);
    assert.deepEqual(await restarted(), ["web-0"]);

    await resume(c, id);
    await a.until("every restart", async () => (await restarted()).length === names.length);
    assert.deepEqual((await restarted()).sort(), names);
  });

  it("the answer says so if a live controller has not confirmed", async (t) => {
    const { url, client } = await redisFor(t);
    const server = await launch(t, "controller", url).ready();
    const abilities = { worker: false, allowExec: false };
    const deaf = { id: "deaf", startedAtMs: Date.now(), controller: true, abilities, session: 1 };
    await client.hset("fleetprobe:profiles", deaf.id, JSON.stringify(deaf));

    const response = await server.request("POST", PAUSES, { all: true });
    assert.equal(response.status, 202);
    assert.match(await response.text(), /not yet confirmed by controller deaf/);
  });
});
