import assert from "node:assert/strict";
import { test } from "node:test";
import { admitDocument } from "../../src/spec/admit.ts";
import { deployment, EXTERNAL, rulesOf } from "./manifests.ts";

test("an annotation of ours on a workload, where it would do nothing, is an error", () => {
  const metadata = { name: "web", annotations: { "fleetprobe/observe": "true" } };
  const admission = admitDocument({ ...deployment(1), metadata }, EXTERNAL);
  assert.deepEqual(rulesOf(admission), ["error unknown-annotation"]);
  assert.match(admission.problems[0].message, /pod template/);
});
