import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { Client } from "../../../src/client/index.ts";
import { ready, restart, Stage, take } from "../../client/harness.ts";
import { eventually } from "../../support/eventually.ts";
import { startRedisServer } from "../../support/redis.ts";

describe("the client, when Redis goes away", { concurrency: true, timeout: 60_000 }, () => {
  for (const group of [undefined, { name: "g", consumer: "one" }]) {
    test(`resumes ${group ? "in a group" : "on its own"}, with the data or without`, async (t) => {
      const server = await startRedisServer({ persistent: true });
      t.after(() => server.stop());
      const stage = await new Stage(t, server).beginEpoch(5);
      const outages: Error[] = [];
      const client = stage.client({ onOutage: (error) => outages.push(error) });
      const actions = client.actions({ after: "oldest", group });
      await stage.publish(restart("a"));
      assert.deepEqual(await take(actions), ["a"]);

      await server.kill();
      const [next, reported] = [take(actions), client.report("started", restart("a"))];
      await eventually("word of the outage", () => outages.length > 0);
      await server.restart();
      await stage.publish(ready("b"));
      assert.deepEqual(await next, ["b"]);
      await reported;
      assert.equal(await stage.redis.xlen(stage.keys.reports), 1);
      assert.equal(outages.length, 1);
      assert.match(String(outages[0]), /waiting for Redis at redis:\/\/127\.0\.0\.1/);

      await server.restart({ keepData: false });
      await stage.beginEpoch(6);
      await stage.publish(restart("a"), ready("c"));
      assert.deepEqual(await take(actions, 2), ["epoch 6", "c"]);
    });
  }

  test("leaves a restart with its consumer, though the outage outlasts the claim", async (t) => {
    const server = await startRedisServer({ persistent: true });
    t.after(() => server.stop());
    const stage = await new Stage(t, server).beginEpoch(5);
    const claimAfterMs = 2000;
    const join = (consumer: string) =>
      stage.client().actions({ after: "oldest", group: { name: "g", consumer, claimAfterMs } });
    await stage.publish(restart("a"));
    const busy = join("busy");
    await take(busy);

    await server.kill();
    await sleep(claimAfterMs);
    await server.restart();
    const other = take(join("other"));
    assert.equal(await Promise.race([other, sleep(claimAfterMs * 1.5, "waits")]), "waits");
    await stage.publish(ready("b"), ready("c"));
    assert.deepEqual([...(await take(busy)), ...(await other)].sort(), ["b", "c"]);
  });

  test("rejects on a wrong password, and does not show it", async (t) => {
    const server = await startRedisServer({ password: "right" });
    t.after(() => server.stop());
    const client = new Stage(t, server).client({ url: server.url.replace("right", "hunter2") });
    for (const call of [client.list(), client.actions().next()].map((c) => c.catch((e) => e))) {
      const error = await call;
      assert.match(error.message, /refused the client: WRONGPASS/);
      assert.doesNotMatch(inspect(error, { depth: null }), /hunter2/);
    }
  });

  test("closes during an outage", async (t) => {
    const server = await startRedisServer();
    await server.stop();
    const client = new Client({ url: server.url, onOutage: () => void client.close() });
    t.after(() => client.close());
    const [next, listing] = [client.actions().next(), client.list()];
    await assert.rejects(listing);
    assert.equal((await next).done, true);
  });
});
