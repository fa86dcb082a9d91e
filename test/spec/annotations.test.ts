import assert from "node:assert/strict";
import { test } from "node:test";
import { admitDocument } from "../../src/spec/admit.ts";
import { deployment, EXTERNAL, podWith, rulesOf } from "./manifests.ts";

test("an annotation of ours on a workload, where it would do nothing, is an error", () => {
  const metadata = { name: "web", annotations: { "fleetprobe/observe": "true" } };
  const admission = admitDocument({ ...deployment(1), metadata }, EXTERNAL);
  assert.deepEqual(rulesOf(admission), ["error unknown-annotation"]);
  assert.match(admission.problems[0].message, /pod template/);
});

test("a label that was meant to group or observe a pod, and would not, is reported", () => {
  const rules = (object: object, key: string) => {
    const metadata = { name: "web", labels: { [key]: "true" } };
    return rulesOf(admitDocument({ ...object, metadata }, EXTERNAL));
  };
  assert.deepEqual(rules(podWith(), "fleetprobe/group"), []);
  assert.deepEqual(rules(podWith(), "fleetprobe/behaviour"), []);
  assert.deepEqual(rules(podWith(), "fleetprobe.io/group"), ["warning unknown-label"]);
  assert.deepEqual(rules(podWith(), "fleetprobe.io/observe"), ["error unknown-annotation"]);
  assert.deepEqual(rules(deployment(1), "fleetprobe/group"), ["warning unknown-label"]);
  assert.deepEqual(rules(deployment(1), "fleetprobe/observe"), ["error unknown-annotation"]);
});
