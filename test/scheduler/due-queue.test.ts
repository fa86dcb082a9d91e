import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { DueQueue, type Queued } from "../../src/scheduler/due-queue.ts";

const operation = fc.tuple(fc.constantFrom("add", "add", "add", "remove", "take"), fc.nat(50));

test("entries come out earliest first, whatever was added and removed", () => {
  const property = fc.property(fc.array(operation, { maxLength: 200, size: "max" }), (script) => {
    const queue = new DueQueue<Queued>();
    const ever: Queued[] = [];
    const held = new Set<Queued>();
    const earliestMs = () => Math.min(...[...held].map(({ dueMs }) => dueMs));
    const take = () => {
      const first = queue.takeFirst();
      assert.equal(first?.dueMs ?? Infinity, earliestMs());
      if (first) assert.ok(held.delete(first));
    };

    for (const [type, number] of script) {
      const chosen = ever[number % ever.length];
      if (type === "add") {
        const entry = { dueMs: number, queueIndex: -1 };
        ever.push(entry);
        held.add(entry);
        queue.add(entry);
      } else if (type === "take") {
        take();
      } else if (chosen) {
        held.delete(chosen);
        queue.remove(chosen);
      }
      assert.equal(queue.nextDueMs, earliestMs());
    }
    while (held.size > 0) take();
    assert.ok(ever.every(({ queueIndex }) => queueIndex === -1));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
