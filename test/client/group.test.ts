import assert from "node:assert/strict";
import { after, before, describe, type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { ActionOptions } from "../../src/client/index.ts";
import { eventually } from "../support/eventually.ts";
import { type TestRedis, useRedis } from "../support/redis.ts";
import { ready, restart, Stage, take } from "./harness.ts";

const CLAIM_AFTER_MS = 1500;

/** A consumer in a client of its own, as in another process. */
function join(stage: Stage, consumer: string, options: ActionOptions = {}) {
  const group = { name: "g", consumer, claimAfterMs: CLAIM_AFTER_MS };
  return stage.client().actions({ after: "oldest", group, ...options });
}

describe("a consumer group", { concurrency: true, timeout: 60_000 }, () => {
  let redis: TestRedis;
  before(async () => {
    redis = await useRedis();
  });
  after(() => redis.stop());
  const begin = (t: TestContext) => new Stage(t, redis).beginEpoch(5);

  test("shares the entries, and acknowledges each only once it is handled", async (t) => {
    const stage = await begin(t);
    await stage.publish(ready("a"), ready("b"), ready("c"));
    const [one, two] = [join(stage, "one"), join(stage, "two")];
    assert.deepEqual([...(await take(one)), ...(await take(two))], ["a", "b"]);
    assert.equal(await stage.unacknowledged("g"), 2);
    assert.deepEqual(await take(one), ["c"]);
    assert.equal(await stage.unacknowledged("g"), 2);
  });

  test("gives a consumer that comes back its own unfinished entry first", async (t) => {
    const stage = await begin(t);
    await stage.publish(restart("a"), restart("b"), ready("c"));
    const before = join(stage, "one");
    await take(before, 2);
    await before.return();
    assert.deepEqual(await take(join(stage, "one"), 2), ["b", "c"]);
  });

  test("takes a restart over from a dead consumer, but not from a slow one", async (t) => {
    const stage = await begin(t);
    await stage.publish(restart("a"));
    const slow = join(stage, "slow");
    await take(slow);
    const heir = take(join(stage, "heir"));
    assert.equal(await Promise.race([heir, sleep(CLAIM_AFTER_MS * 2, "waits")]), "waits");
    await slow.return();
    assert.deepEqual(await heir, ["a"]);
  });

  test("gives a repeated restart to one consumer, even while the first has it in hand", async (t) => {
    const stage = await begin(t);
    await stage.publish(restart("a"), restart("a"));
    const one = join(stage, "one");
    await take(one);
    const second = take(join(stage, "two"));
    await eventually(
      "two unacknowledged actions",
      async () => (await stage.unacknowledged("g")) === 2,
    );

    await stage.publish(ready("b"), ready("c"));
    assert.deepEqual([...(await take(one)), ...(await second)].sort(), ["b", "c"]);
  });

  test("remembers a restart across a consumer's own, for that group alone", async (t) => {
    const stage = await begin(t);
    await stage.publish(restart("a"), ready("b"), restart("a"), ready("c"));
    const before = join(stage, "one");
    await take(before, 2);
    await before.return();
    assert.deepEqual(await take(join(stage, "one"), 2), ["b", "c"]);
    const group = { name: "other", consumer: "one" };
    assert.deepEqual(await take(join(stage, "one", { group })), ["a"]);
  });

  test("acknowledges the entry in hand when its signal aborts", async (t) => {
    const stage = await begin(t);
    await stage.publish(restart("a"), ready("b"));
    const stop = new AbortController();
    for await (const _ of join(stage, "one", { signal: stop.signal })) stop.abort();
    assert.equal(await stage.unacknowledged("g"), 0);
    assert.deepEqual(await take(join(stage, "two")), ["b"]);
  });

  test("is told once of entries that were trimmed before delivery", async (t) => {
    const stage = await begin(t);
    await stage.publish(ready("a"), ready("b"), ready("c"));
    await stage.keepOnly(1);
    const one = join(stage, "one", { after: "5-0" });
    assert.deepEqual(await take(one, 2), ["gap 2", "c"]);

    await stage.publish(ready("d"));
    await stage.keepOnly(0);
    assert.deepEqual(await take(one), ["gap 1"]);
    await one.return();
    await stage.publish(ready("e"));
    assert.deepEqual(await take(join(stage, "two")), ["e"]);
  });

  test("is not told of trimmed entries that another consumer handled", async (t) => {
    const stage = await begin(t);
    await stage.publish(ready("a"), ready("b"), ready("c"), ready("d"));
    const [one, two] = [join(stage, "one"), join(stage, "two")];
    await take(one);
    await take(two, 2);
    await stage.keepOnly(2);
    assert.deepEqual(await take(one), ["d"]);
  });

  for (const heir of ["one", "two"]) {
    test(`tells "${heir}" of an entry that was trimmed while "one" lay dead with it`, async (t) => {
      const stage = await begin(t);
      await stage.publish(ready("a"));
      const one = join(stage, "one");
      await take(one);
      await one.return();
      await stage.keepOnly(0);
      assert.deepEqual(await take(join(stage, heir)), ["gap 1"]);
      assert.equal(await stage.unacknowledged("g"), 0);
    });
  }

  test("comes back after Redis is emptied, tells every consumer and misses nothing", async (t) => {
    const stage = await begin(t);
    await stage.publish(ready("a"), ready("b"));
    const [one, two] = [join(stage, "one"), join(stage, "two")];
    await take(one);
    await take(two);
    await stage.empty();
    await stage.beginEpoch(6);
    await stage.publish(ready("c"));
    assert.deepEqual(await take(one, 2), ["epoch 6", "c"]);
    assert.deepEqual(await take(two), ["epoch 6"]);
  });

  test("tells of a rollback while idle", async (t) => {
    const stage = await begin(t);
    await stage.publish(ready("a"));
    const one = join(stage, "one");
    await take(one);
    const told = take(one);
    await eventually("every acknowledgement", async () => (await stage.unacknowledged("g")) === 0);
    await stage.beginEpoch(6);
    assert.deepEqual(await told, ["epoch 6"]);
    await stage.publish(ready("b"));
    assert.deepEqual(await take(one), ["b"]);
  });
});
