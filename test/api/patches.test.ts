import assert from "node:assert/strict";
import { test } from "node:test";
import { patched } from "../../src/api/patches/merge.ts";
import { answer, PODS, pod, refusal, serve } from "./harness.ts";

const STRATEGIC = { "content-type": "application/strategic-merge-patch+json" };

const [a, b, c] = ["a", "b", "c"].map((name) => ({ name, value: "1" }));
const TARGET = { env: [a, b], args: ["x"], probe: { exec: {}, period: 1 } };

/** What a strategic patch changes of the target. */
const CASES: Record<string, [patch: object, changed: object]> = {
  "null removes a field": [{ probe: { exec: null } }, { probe: { period: 1 } }],
  "a list with no key is replaced": [{ args: ["y"] }, { args: ["y"] }],
  "items are merged by their key": [
    { env: [{ name: "b", value: "2" }, c] },
    { env: [a, { name: "b", value: "2" }, c] },
  ],
  "an item is deleted": [{ env: [{ name: "a", $patch: "delete" }] }, { env: [b] }],
  "a list is replaced on request": [{ env: [c, { $patch: "replace" }] }, { env: [c] }],
  "so is an object": [{ probe: { $patch: "replace", tcp: {} } }, { probe: { tcp: {} } }],
  "an order is followed": [{ env: [c], "$setElementOrder/env": [c, b] }, { env: [c, b, a] }],
  "only some keys are retained": [{ probe: { $retainKeys: ["period"] } }, { probe: { period: 1 } }],
};

for (const [name, [patch, changed]] of Object.entries(CASES)) {
  test(`in a strategic patch, ${name}`, () => {
    const target = structuredClone(TARGET);
    assert.deepEqual(patched(target, patch, true), { ...TARGET, ...changed });
    assert.deepEqual(target, TARGET);
  });
}

test("a merge patch replaces every list, and no patch reaches a prototype", () => {
  assert.deepEqual(patched(TARGET, { env: [c] }, false), { ...TARGET, env: [c] });
  const result = patched({}, JSON.parse('{"__proto__": {"polluted": true}}'), false);
  assert.equal(Object.getPrototypeOf(result), Object.prototype);
  assert.equal("polluted" in {}, false);
});

test("a patch leaves a pod where it is, and a bad one changes nothing", async (t) => {
  const { call, create, get } = await serve(t);
  const livenessProbe = { tcpSocket: { port: 1 }, initialDelaySeconds: 3600 };
  const manifest = pod("web", {}, { containers: [{ name: "app", livenessProbe }] });
  await create({ ...manifest, status: { podIP: "127.0.0.9" } });
  const patch = (body: unknown) => call("PATCH", `${PODS}/web`, body, STRATEGIC);
  const probing = (probe: object) => ({
    spec: { containers: [{ name: "app", livenessProbe: probe }] },
  });

  const changed = await answer(patch(probing({ periodMilliseconds: 500 })), 200);
  const probe = changed.spec.containers[0]?.livenessProbe;
  assert.deepEqual([probe?.periodMilliseconds, probe?.periodSeconds], [500, undefined]);
  assert.equal(changed.status.podIP, "127.0.0.9");
  assert.equal(changed.status.containerStatuses[0]?.instance, 1);

  await refusal(patch(probing({ failureThreshold: -1 })), 422);
  await refusal(patch({ metadata: { resourceVersion: "1", labels: { a: "b" } } }), 409);
  const deep = `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`;
  for (const bad of [[], deep, { metadata: { name: "other" } }, { spec: { containers: [{}] } }]) {
    await refusal(patch(bad), 400);
  }
  await refusal(call("PATCH", `${PODS}/web`, {}), 415);
  assert.deepEqual((await get(`${PODS}/web`)).metadata, changed.metadata);
});
