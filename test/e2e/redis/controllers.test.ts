import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { folderWith, listOf, podOf, type Server } from "../../support/cli.ts";
import {
  isReady,
  launch,
  logged,
  namesListedBy,
  PODS,
  podWhen,
  redisFor,
  stopGracefully,
  webPod,
} from "../../support/deployment.ts";
import { startWebTarget } from "../../support/targets.ts";

const SHARDS_EACH = /^fleetprobe_shards 32$/m;

function fileOf(t: TestContext, pods: readonly object[]): string {
  return join(folderWith(t, { "pods.json": listOf(pods) }), "pods.json");
}

async function readyStatus(server: Server): Promise<number> {
  return (await server.request("GET", "/readyz")).status;
}

describe("controllers", { concurrency: 4 }, () => {
  it("two share the same files and one fleet", async (t) => {
    const [{ url, client }, target] = await Promise.all([redisFor(t), startWebTarget(t)]);
    const names = Array.from({ length: 20 }, (_, n) => `web-${n}`).sort();
    const pods = names.map((name) => webPod(name, target.port));
    const file = fileOf(t, pods);
    const [a, b, worker] = await Promise.all([
      launch(t, "controller", url, file).ready(),
      launch(t, "controller", url, file).ready(),
      launch(t, "worker", url).ready(),
    ]);
    for (const controller of [a, b]) {
      const metrics = async () => (await controller.request("GET", "/metrics")).text();
      await controller.until("half of the shards", async () => SHARDS_EACH.test(await metrics()));
    }

    await t.test("each answers for every pod, and no pod was made twice", async () => {
      for (const name of names) {
        const { metadata } = await podWhen(a, name, isReady);
        assert.deepEqual((await b.pod(name)).metadata, metadata);
      }
      assert.deepEqual([await namesListedBy(a), await namesListedBy(b)], [names, names]);
      assert.equal(await client.xlen("fleetprobe:actions"), names.length);
    });

    await t.test("a write to one shows on the other at once", async () => {
      for (const name of names.map((each) => `new-${each}`)) {
        assert.equal((await a.request("POST", PODS, podOf(name, {}))).status, 201);
        assert.ok((await b.pod(name)).status.phase);
        assert.equal((await b.request("POST", PODS, podOf(name, {}))).status, 409);
        assert.ok((await b.request("DELETE", `${PODS}/${name}?gracePeriodSeconds=600`)).ok);
        assert.ok((await a.pod(name)).metadata.deletionTimestamp);
      }
    });

    await t.test("one call applies 10,000 pods, and the same call again changes none", async () => {
      const items = Array.from({ length: 10_000 }, (_, n) => podOf(`bulk-${n}`, {}));
      const apply = async (server: Server) => {
        const list = { apiVersion: "v1", kind: "List", items };
        return (await server.request("POST", "/apis/fleetprobe/v1/apply", list)).json();
      };
      const nothing = { pods: 10_000, created: 0, updated: 0, unchanged: 0 };
      const tally = { ...nothing, refused: [], warnings: [] };
      assert.deepEqual(await apply(a), { ...tally, created: 10_000 });
      const revision = await client.hget("fleetprobe:meta", "changes");
      assert.deepEqual(await apply(b), { ...tally, unchanged: 10_000 });
      assert.equal(await client.hget("fleetprobe:meta", "changes"), revision);
    });

    await t.test("a worker serves no pods, and only `run` prints the feed unasked", async () => {
      assert.equal((await worker.request("GET", PODS)).status, 404);
      assert.deepEqual(await Promise.all([a, b, worker].map(stopGracefully)), [0, 0, 0]);
      assert.equal(a.stdout + b.stdout + worker.stdout, "");
    });
  });

  it("fleets under two prefixes do not see each other", async (t) => {
    const { url, client } = await redisFor(t);
    const start = (name: string) =>
      launch(t, "controller", url, fileOf(t, [podOf(name, {})]), "--redis-prefix", name).ready();
    const [blue, green] = await Promise.all([start("blue"), start("green")]);

    assert.deepEqual(await namesListedBy(blue), ["blue"]);
    assert.deepEqual(await namesListedBy(green), ["green"]);
    const names = [...(await client.keys("*")), ...((await client.pubsub("CHANNELS")) as string[])];
    assert.deepEqual(new Set(names.map((name) => name.split(":")[0])), new Set(["blue", "green"]));
  });

  it("start before Redis, say once that it is away, and resume", async (t) => {
    const [redis, target] = await Promise.all([
      redisFor(t, { persistent: true }),
      startWebTarget(t),
    ]);
    await redis.kill();
    const run = launch(t, "run", redis.url, fileOf(t, [webPod("web", target.port, 3)]));
    const impatient = launch(t, "controller", redis.url, fileOf(t, [podOf("other", {})]));
    await impatient.until("it to listen", () => logged(impatient, /Listening/).length > 0);
    assert.equal(await stopGracefully(impatient), 0);

    await run.until("the log to say so", () => logged(run, /is away/).length > 0);
    await redis.restart();
    await run.ready();
    await run.action({ type: "ready" });

    await redis.kill();
    await run.until("/readyz to fail", async () => (await readyStatus(run)) === 503);
    // Time for several attempts to reconnect, none of which may be logged.
    await sleep(2000);
    assert.equal((await run.request("GET", "/healthz")).status, 200);
    await redis.restart();
    await run.until("/readyz to pass", async () => (await readyStatus(run)) === 200);

    target.hung.add("/");
    await run.action({ type: "unready" });
    assert.deepEqual(
      run.actions().map(({ type }) => type),
      ["ready", "unready"],
    );
    assert.equal(logged(run, /is away/).length, 2);
    assert.doesNotMatch(run.stderr, /^[^{]/m);
  });
});
