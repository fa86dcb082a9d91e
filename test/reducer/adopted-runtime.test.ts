/** A pod whose runtime names each run of its container. */
import assert from "node:assert/strict";
import { test } from "node:test";
import type { Step } from "../../src/reducer/draft.ts";
import type { Input } from "../../src/reducer/inputs.ts";
import { nextDeadlineMs } from "../../src/reducer/queries/deadlines.ts";
import { admit, reduce } from "../../src/reducer/reduce.ts";
import { DEFAULT_RULES } from "../../src/reducer/rules.ts";
import { definitionOf } from "../../src/simulation/world/manifest.ts";
import type { PodDefinition } from "../../src/spec/model.ts";

const APP = { uid: "uid", container: "app", instance: 1 };
const SPEC = { containers: [{ name: "app", livenessProbe: { tcpSocket: { port: 80 } } }] };
const ABOUT = { v: 1, namespace: "default", pod: "pod", container: "app" } as const;
const EXITED: Input = { type: "report", report: { ...ABOUT, type: "exited", exitCode: 143 } };

function found(containerId: string, address = "10.0.0.1"): PodDefinition {
  return { ...definitionOf("external", SPEC, address), runtime: "docker", containerId };
}

function after(step: Step, atMs: number, ...inputs: Input[]): Step {
  return inputs.reduce(({ pod }, input) => reduce(pod, input, atMs, DEFAULT_RULES), step);
}

const update = (definition: PodDefinition): Input => ({ type: "update", definition });
const appOf = ({ pod }: Step) => pod.containers[0];

const adopted = admit(found("run-1"), "uid", 0, DEFAULT_RULES);
const restarting = after(
  adopted,
  1,
  {
    type: "probe",
    ...APP,
    probe: "liveness",
    sentAtMs: 1,
    outcome: "failure",
    message: "",
    final: true,
  },
  { type: "permit", ...APP },
);
const order = restarting.actions.find(({ type }) => type === "restart");
const setback = (retrying: boolean, actionId = order?.id ?? ""): Input => ({
  type: "setback",
  container: "app",
  actionId,
  message: "no",
  retrying,
});

test("one final failure is a verdict, and its action names the run", () => {
  assert.equal(order?.containerId, "run-1");
});

test("a new run is one new instance, and neither a new address nor a late old run is", () => {
  const second = after(adopted, 1, update(found("run-2", "10.0.0.2")));
  const later = after(second, 2, update(found("run-2", "10.0.0.3")), update(found("run-1")));
  const { instance, restartCount, containerId } = appOf(later);
  assert.deepEqual([instance, restartCount, containerId], [2, 1, "run-2"]);
  assert.equal(later.pod.definition.containerId, "run-2");
});

test("a restart stays pending for as long as it is retried", () => {
  const retried = after(restarting, 50_000, setback(true));
  assert.equal(nextDeadlineMs(retried.pod), nextDeadlineMs(restarting.pod) + 49_999);
  assert.equal(after(restarting, 2, setback(false, "another")).pod, restarting.pod);
});

test("a restart that is declined or expires leaves the container as it was last seen", () => {
  const endings: [number, Input][] = [
    [3, setback(false)],
    [nextDeadlineMs(restarting.pod), { type: "tick" }],
  ];
  for (const [atMs, ending] of endings) {
    const running = appOf(after(restarting, atMs, ending));
    assert.deepEqual(
      [running.run.phase, running.instance, running.restartCount],
      ["running", 2, 0],
    );
    assert.equal(appOf(after(after(restarting, 2, EXITED), atMs, ending)).run.phase, "exited");
  }
});
