import type { Input } from "../../src/reducer/inputs.ts";
import { admit, reduce } from "../../src/reducer/reduce.ts";
import type { Rules } from "../../src/reducer/rules.ts";
import { definitionOf, inputOf, type Life } from "./arbitraries.ts";
import type { Observed } from "./invariants.ts";

/** Every state is frozen, so a rule that changes its input throws. */
export function* stepsOf({ runtime, specs, moves, rules: allRules }: Life): Generator<Observed> {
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
