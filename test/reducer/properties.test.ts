import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import type { Input } from "../../src/reducer/inputs.ts";
import { admit, reduce } from "../../src/reducer/reduce.ts";
import type { Rules } from "../../src/reducer/rules.ts";
import { podObject } from "../../src/status/pod-object.ts";
import { summarize } from "../../src/status/summary.ts";
import { asJson, definitionOf, inputOf, type Life, lives } from "./arbitraries.ts";
import { CONTROL_INVARIANTS } from "./control-invariants.ts";
import { INVARIANTS, type Observed } from "./invariants.ts";

const SEED = Number(process.env.SEED ?? 1);
const RUNS = Number(process.env.RUNS ?? 400);

/** Every state is frozen, so a rule that changes its input throws. */
function* stepsOf({ runtime, specs, moves, rules: allRules }: Life): Generator<Observed> {
  let changes = 0;
  let rules = allRules[0] as Rules;
  let nowMs = Date.UTC(2026, 0, 1);
  let step = admit(deepFreeze(definitionOf(runtime, specs[0])), "uid", nowMs, rules);
  yield { before: step.pod, input: { type: "tick" }, isRepeat: false, step, nowMs, rules };

  const past: Input[] = [];
  for (const move of moves) {
    if (step.removed) return;
    const before = deepFreeze(step.pod);
    nowMs += move.afterMs;
    if (move.kind === "newRules") rules = allRules[++changes % allRules.length] as Rules;
    const input = deepFreeze(inputOf(move, { pod: before, specs, past, nowMs }));
    step = reduce(before, input, nowMs, rules);
    yield { before, input, isRepeat: past.includes(input), step, nowMs, rules };
    past.push(input);
  }
}

function deepFreeze<T>(value: T): T {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  Object.values(value).forEach(deepFreeze);
  return Object.freeze(value);
}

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
