import assert from "node:assert/strict";
import { test } from "node:test";
import type { InstanceRef } from "../../../src/reducer/effects.ts";
import { ReportLogs } from "../../../src/runtimes/process/reports.ts";

function ref(uid: string, instance: number): InstanceRef {
  return { namespace: "default", name: "web", uid, container: "app", instance };
}

function runToEnd(logs: ReportLogs, instance: InstanceRef): void {
  logs.open(instance).add({ type: "ended", exitCode: 0 });
  logs.retire(instance);
}

test("a crash loop keeps only its latest instances, and pushes out no other container", () => {
  const logs = new ReportLogs(() => {});
  runToEnd(logs, ref("done", 1));
  for (let instance = 1; instance <= 11_000; instance++) runToEnd(logs, ref("looping", instance));

  assert.ok(logs.find(ref("done", 1)));
  assert.ok(logs.find(ref("looping", 11_000)));
  assert.equal(logs.find(ref("looping", 10_990)), undefined);
});

test("the containers that ended longest ago are forgotten, but never one that runs", () => {
  const logs = new ReportLogs(() => {});
  runToEnd(logs, ref("restarted", 1));
  logs.open(ref("restarted", 2));
  for (let pod = 0; pod <= 10_000; pod++) runToEnd(logs, ref(`pod-${pod}`, 1));

  assert.ok(logs.find(ref("restarted", 2)));
  assert.equal(logs.find(ref("pod-0", 1)), undefined);
  assert.ok(logs.find(ref("pod-1", 1)));
});
