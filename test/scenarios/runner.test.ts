import assert from "node:assert/strict";
import { test } from "node:test";
import { type Expectations, unmet } from "../../src/simulation/format/expectations.ts";
import { parseScenario } from "../../src/simulation/format/scenario.ts";
import { simulate } from "../../src/simulation/world/world.ts";

const VALID = {
  name: "an exit",
  spec: { containers: [{ name: "app" }] },
  behaviour: { app: { runs: { 1: { exitsAfter: 5 } } } },
  runFor: 10,
  expect: { inOrder: ["5s app exits 0"] },
};

test("a scenario that is misspelt, or expects nothing, is an error", () => {
  const mistakes = [
    { timelime: [] },
    { behaviour: { app: { exitAfter: 1 } } },
    { behaviour: { ap: {} } },
    { timeline: [{ at: 11, forget: true }] },
    { expect: {} },
    { expect: { never: [] } },
    { expect: { never: ["action restarted"] } },
    { expect: { status: { "1s": {} } } },
    { expect: { status: { "1s": { fase: "Running" } } } },
  ];
  for (const mistake of mistakes)
    assert.throws(() => parseScenario({ ...VALID, ...mistake }), /an exit/);
});

test("each kind of expectation can fail", async () => {
  const [scenario = assert.fail()] = parseScenario(VALID);
  const journal = await simulate(scenario);
  assert.deepEqual(unmet(scenario.expect, journal), []);
  const wrongs: Expectations[] = [
    { inOrder: ["4s app exits"] },
    { inOrder: ["app#2 starts", "app#1 exits"] },
    { never: ["1s.. app starts"] },
    { count: { "app starts": 1 } },
    { status: { "0s..": { restarts: 0 } } },
    { status: { "1s": { containers: { other: { ready: true } } } } },
  ];
  for (const wrong of wrongs) {
    assert.equal(unmet(wrong, journal).length, 1, JSON.stringify(wrong));
  }
});
