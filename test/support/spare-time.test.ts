import assert from "node:assert/strict";
import { test } from "node:test";
import { SpareTime } from "../../src/support/spare-time.ts";

const CHUNK_MS = 2;

/** Runs readers on a virtual thread that has other work for this share of its time. */
async function shareOfReaders(readers: number, otherwiseBusy: number): Promise<number> {
  const usage = { idle: 0, active: 0 };
  const spare = new SpareTime({
    usage: () => ({ ...usage }),
    async rest(ms) {
      await new Promise(setImmediate);
      usage.active += ms * otherwiseBusy;
      usage.idle += ms * (1 - otherwiseBusy);
    },
  });
  let readingMs = 0;
  async function read(): Promise<void> {
    for (let chunk = 0; chunk < 400 / readers; chunk++) {
      await spare.turn();
      usage.active += CHUNK_MS;
      readingMs += CHUNK_MS;
    }
  }
  await Promise.all(Array.from({ length: readers }, read));
  return Math.round((100 * readingMs) / (usage.idle + usage.active));
}

test("readers together take half of an idle thread, however many they are", async () => {
  assert.deepEqual([await shareOfReaders(1, 0), await shareOfReaders(100, 0)], [50, 50]);
});

test("they get less of a busy thread, but are never starved", async () => {
  const [busy, saturated] = [await shareOfReaders(4, 0.3), await shareOfReaders(4, 1)];
  assert.ok(busy > 20 && busy < 35, `${busy}% of a busy thread`);
  assert.ok(saturated > 5 && saturated < 12, `${saturated}% of a saturated one`);
});

test("work that waits for a store keeps its turn, and one that fails gives it up", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const spare = new SpareTime({ usage: () => ({ idle: 0, active: 0 }), rest: async () => {} });
  const steps: string[] = [];
  const read = (name: string) =>
    spare.run(async () => {
      steps.push(`${name} asks`);
      await new Promise(setImmediate);
      steps.push(`${name} is refused`);
      throw new Error(name);
    });
  await Promise.all([assert.rejects(read("a"), /a/), assert.rejects(read("b"), /b/)]);
  assert.deepEqual(steps, ["a asks", "a is refused", "b asks", "b is refused"]);
});
