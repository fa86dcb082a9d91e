import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { reduce } from "../../src/reducer/reduce.ts";
import { podObject } from "../../src/status/pod-object.ts";
import { summarize } from "../../src/status/summary.ts";
import { asJson, lives } from "./arbitraries.ts";
import { CONTROL_INVARIANTS } from "./control-invariants.ts";
import { INVARIANTS } from "./invariants.ts";
import { stepsOf } from "./steps.ts";

const SEED = Number(process.env.SEED ?? 1);
const RUNS = Number(process.env.RUNS ?? 400);

test("the invariants hold for any pod and any inputs, late and repeated ones included", () => {
  const reached = new Set<string>();
  const property = fc.property(fc.noBias(lives), (life) => {
    const checks = Object.entries({ ...INVARIANTS, ...CONTROL_INVARIANTS }).map(([name, make]) => ({
      name,
      check: make(),
    }));
    for (const observed of stepsOf(life)) {
      for (const { name, check } of checks) {
        try {
          check(observed);
        } catch (cause) {
          throw new Error(`broken: ${name}\n${JSON.stringify(observed)}`, { cause });
        }
      }
      const { actions, occurrences } = observed.step;
      for (const { type, reason } of actions) reached.add(`${life.runtime} ${type} ${reason}`);
      for (const { reason, hold } of occurrences) reached.add(`${life.runtime} ${hold ?? reason}`);
    }
  });
  fc.assert(property, { seed: SEED, numRuns: RUNS, includeErrorInReport: true });

  // Inputs that never got a pod this far would prove nothing.
  const inBoth = ["restart StartupFailed", "restart LivenessFailed", "stop Evicted", "BackOff"];
  const controls = ["Paused", "Observed", "RestartLimit", "restart ManualRestart"];
  const wanted = [...inBoth, ...controls].flatMap((what) => [
    `process ${what}`,
    `external ${what}`,
  ]);
  const missed = [...wanted, "external RestartUnconfirmed"].filter((what) => !reached.has(what));
  assert.deepEqual(missed, []);
});

test("a state that has been through JSON takes the same step, and shows the same status", () => {
  const property = fc.property(fc.noBias(lives), (life) => {
    const [, ...steps] = stepsOf(life);
    for (const { before, input, step, nowMs, rules } of steps) {
      const again = reduce(asJson(before), input, nowMs, rules);
      const shown = ({ pod }: typeof step) => [podObject(pod, 1), summarize(pod)];
      assert.deepEqual(asJson([again, shown(again)]), asJson([step, shown(step)]));
    }
  });
  fc.assert(property, { seed: SEED, numRuns: Math.ceil(RUNS / 10) });
});
