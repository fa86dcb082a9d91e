import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import type { PodObject } from "../../src/status/types.ts";
import type { PodEvent } from "../../src/store/event.ts";
import { answer, type List, PODS, pod, refusal, serve } from "./harness.ts";

const WEB = `${PODS}/web`;
const GATE = "example.com/in-rotation";

async function gatedPod(t: TestContext) {
  const { call, create } = await serve(t);
  const created = await create(pod("web", {}, { readinessGates: [{ conditionType: GATE }] }));
  const patch = (kind: string, body: unknown) =>
    call("PATCH", `${WEB}/status`, body, { "content-type": `application/${kind}-patch+json` });
  return { created, patch };
}

const setting = (...conditions: unknown[]) => ({ status: { conditions } });
const readiness = ({ status }: PodObject) =>
  status.conditions.find(({ type }) => type === "Ready")?.status;

test("each kind of patch opens and closes a readiness gate", async (t) => {
  const { created, patch } = await gatedPod(t);
  const readyAfter = async (kind: string, body: unknown) =>
    readiness(await answer(patch(kind, body), 200));
  const open = { type: GATE, status: "True" };
  const closed = { type: GATE, status: "False" };
  assert.equal(readiness(created), "False");

  assert.equal(await readyAfter("merge", setting(...created.status.conditions, open)), "True");
  assert.equal(await readyAfter("strategic-merge", setting({ type: GATE, reason: "Up" })), "True");
  assert.equal(await readyAfter("strategic-merge", setting(closed)), "False");
  const append = { op: "add", path: "/status/conditions/-", value: open };
  assert.equal(await readyAfter("json", [append]), "True");
  const edit = [
    { op: "test", path: "/status/conditions/0/type", value: GATE },
    { op: "replace", path: "/status/conditions/0/status", value: "False" },
  ];
  assert.equal(await readyAfter("json", edit), "False");
});

test("a patch cannot set our conditions, remove one, or touch anything else", async (t) => {
  const { patch } = await gatedPod(t);
  const ready = { type: "Ready", status: "True" };
  const refused = [
    ["merge", setting(ready), /Ready is set by fleetprobe/],
    ["json", [{ op: "add", path: "/status/conditions/0", value: ready }], /set by fleetprobe/],
    ["merge", setting({ type: GATE, status: "yes" }), /conditions\[0\].status/],
    ["merge", { status: { phase: "Failed" } }, /only status.conditions/],
    ["json", [{ op: "add", path: "/spec/nodeName", value: "a" }], /only status.conditions/],
    ["json", [{ op: "remove", path: "/status/conditions/0" }], /cannot be removed/],
    ["strategic-merge", setting({ type: GATE, $patch: "delete" }), /cannot be removed/],
    ["json", [{ op: "test", path: "/status/conditions/0/type", value: "a" }], /test failed/],
    ["json", [{ op: "replace", path: "/status/conditions/99", value: {} }], /no such path/],
  ] as const;
  for (const [kind, body, message] of refused) {
    assert.match((await refusal(patch(kind, body), 422)).message, message);
  }
  await refusal(patch("apply", {}), 415);
});

test("a started report begins a new instance at its address, once", async (t) => {
  const { call, create, get } = await serve(t);
  const before = (await create(pod("web"))).status.containerStatuses[0]?.instance ?? Number.NaN;
  const report = { type: "started", container: "app", containerId: "c2", address: "127.0.0.2" };
  await answer(call("POST", `${WEB}/reports`, report), 200);
  await answer(call("POST", `${WEB}/reports`, { ...report, v: 1, pod: "web" }), 200);
  const { status } = await get(WEB);
  assert.deepEqual(
    [status.containerStatuses[0]?.instance, status.podIP],
    [before + 1, "127.0.0.2"],
  );
});

test("a rejected report is an error for its sender and an event for the pod", async (t) => {
  const { call, create, get } = await serve(t);
  await refusal(call("POST", `${WEB}/reports`, {}), 404);
  await create(pod("web"));
  const good = { type: "started", container: "app" };
  const rejected = [
    ["{", 422, /not JSON/],
    [{ ...good, address: "web:80" }, 422, /address must be/],
    [{ ...good, pod: "other" }, 422, /as in the path/],
    [{ ...good, container: "db" }, 409, /no container "db"/],
  ] as const;
  for (const [body, code, message] of rejected) {
    assert.match((await refusal(call("POST", `${WEB}/reports`, body), code)).message, message);
    const { items } = await get<List<PodEvent>>(
      "/api/v1/namespaces/default/events?fieldSelector=involvedObject.name=web,type=Warning",
    );
    assert.match(items.at(-1)?.message ?? "", message);
  }
});
