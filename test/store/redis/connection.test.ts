import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { createRedis } from "../../../src/store/redis/connection.ts";
import { scratchFolder } from "../../support/real-processes.ts";
import { type TestRedis, useRedis } from "../../support/redis.ts";

let redis: TestRedis;
before(async () => {
  redis = await useRedis();
});
after(() => redis.stop());

test("a command is never queued, and one that a drop leaves unanswered is not resent", async (t) => {
  const client = createRedis(redis);
  t.after(() => client.disconnect());
  const key = `${redis.prefix}:list`;
  await assert.rejects(client.rpush(key, "too early"));
  await once(client, "ready");

  const unanswered = client.blpop(key, 0);
  client.stream.destroy();
  await assert.rejects(unanswered);
  await once(client, "ready");

  await client.rpush(key, "kept");
  assert.deepEqual(await client.lrange(key, 0, -1), ["kept"]);
});

test("a database that does not exist is not replaced by database 0", async (t) => {
  const client = createRedis(redis, { db: 999_999 });
  t.after(() => client.disconnect());
  const outcome = await new Promise((resolve) => {
    client.once("ready", () => resolve("ready")).once("reconnecting", () => resolve("refused"));
  });
  assert.equal(outcome, "refused");
});

test("bad TLS files are refused before any connection", (t) => {
  const notPem = join(scratchFolder(t), "ca.pem");
  writeFileSync(notPem, "hello");
  const cases = [
    [{ url: "redis://127.0.0.1", caFile: notPem }, /begin it with rediss/],
    [{ caFile: `${notPem}.gone` }, /cannot read .*ca\.pem\.gone.*ENOENT/],
    [{ caFile: notPem }, /holds no certificate/],
    [{ certFile: notPem }, /given together/],
  ] as const;
  for (const [files, message] of cases) {
    const target = { url: "rediss://127.0.0.1", prefix: "p", ...files };
    assert.throws(() => createRedis(target, { lazyConnect: true }), { name: "UserError", message });
  }
});
