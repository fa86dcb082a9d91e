import assert from "node:assert/strict";
import { test } from "node:test";
import { SharedClock } from "../../src/cluster/clock.ts";

const REDIS_MS = 1_800_000_000_000;
const HOUR_MS = 3_600_000;

/** A reading of a Redis whose clock is `offsetMs` ahead of `performance.now()`. */
function read(clock: SharedClock, offsetMs: number, answerTookMs = 0): void {
  const answeredAt = performance.now();
  const askedAt = answeredAt - answerTookMs;
  clock.adjust(offsetMs + askedAt, askedAt, answeredAt);
}

function assertOffset(time: () => number, offsetMs: number, withinMs: number): void {
  const [before, shown, after] = [performance.now(), time(), performance.now()];
  assert.ok(shown >= before + offsetMs - withinMs && shown <= after + offsetMs + withinMs);
}

for (const jumpMs of [HOUR_MS, -HOUR_MS]) {
  test(`when Redis' clock jumps by ${jumpMs} ms, waits go on, and old and new processes agree`, () => {
    const [old, fresh] = [new SharedClock(), new SharedClock()];
    read(old, REDIS_MS);
    for (const clock of [old, fresh]) read(clock, REDIS_MS + jumpMs);

    assertOffset(() => old.now(), REDIS_MS, 30);
    for (const clock of [old, fresh]) assertOffset(() => clock.redisNow(), REDIS_MS + jumpMs, 2);
  });
}

test("a slow reading spoils no good one, and a good one mends a slow first", () => {
  const [steady, slowStarter] = [new SharedClock(), new SharedClock()];
  read(steady, REDIS_MS);
  read(steady, REDIS_MS, 4000);
  read(slowStarter, REDIS_MS, 4000);
  read(slowStarter, REDIS_MS);
  for (const clock of [steady, slowStarter]) assertOffset(() => clock.redisNow(), REDIS_MS, 2);
});

test("it creeps up to Redis' clock, however far away Redis is", () => {
  const clock = new SharedClock();
  read(clock, REDIS_MS);
  for (let beat = 0; beat < 100; beat++) read(clock, REDIS_MS + 2000, 200);
  assertOffset(() => clock.now(), REDIS_MS + 2000, 260);
});
