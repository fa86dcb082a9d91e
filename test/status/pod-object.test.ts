import assert from "node:assert/strict";
import { test } from "node:test";
import type { Input } from "../../src/reducer/inputs.ts";
import { admit, reduce } from "../../src/reducer/reduce.ts";
import { DEFAULT_RULES } from "../../src/reducer/rules.ts";
import { definitionOf } from "../../src/simulation/world/manifest.ts";
import { podObject } from "../../src/status/pod-object.ts";

const START_MS = Date.UTC(2026, 0, 1);

function adopted() {
  const spec = {
    initContainers: [{ name: "z-init" }, { name: "a-init" }],
    containers: [{ name: "web" }, { name: "cache" }],
  };
  return admit(definitionOf("external", spec, "10.0.0.1"), "uid", START_MS, DEFAULT_RULES);
}

function after(seconds: number, input: Input) {
  const step = reduce(adopted().pod, input, START_MS + seconds * 1000, DEFAULT_RULES);
  return { ...podObject(step.pod, 7), actions: step.actions };
}

test("containers are listed by name, and init containers in the spec's order", () => {
  const { containerStatuses, initContainerStatuses = [] } = podObject(adopted().pod, 1).status;
  const names = [...initContainerStatuses, ...containerStatuses].map(({ name }) => name);
  assert.deepEqual(names, ["z-init", "a-init", "cache", "web"]);
});

test("a deleted pod says when its grace ends", () => {
  const { metadata } = after(10, { type: "delete", gracePeriodSeconds: 5 });
  assert.equal(metadata.deletionTimestamp, "2026-01-01T00:00:15Z");
  assert.equal(metadata.deletionGracePeriodSeconds, 5);
});

test("a pending action has the terms that were published", () => {
  const { status, actions } = after(10, { type: "delete" });
  const [{ id, type, expiresAt, gracePeriodSeconds } = assert.fail()] = actions;
  const expected = { id, type, expiresAt, gracePeriodSeconds };
  assert.deepEqual(status.containerStatuses[0]?.pendingAction, expected);
});

test("only the conditions that changed get a new time, in whole seconds", () => {
  const names = { namespace: "default", pod: "web", container: "web" };
  const { status } = after(10.7, { type: "report", report: { v: 1, type: "exited", ...names } });
  const changed = status.conditions.filter((c) => c.lastTransitionTime !== "2026-01-01T00:00:00Z");
  assert.deepEqual(
    changed.map(({ type, lastTransitionTime }) => `${type} ${lastTransitionTime}`),
    ["Ready 2026-01-01T00:00:10Z", "ContainersReady 2026-01-01T00:00:10Z"],
  );
});
