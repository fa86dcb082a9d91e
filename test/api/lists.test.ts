import assert from "node:assert/strict";
import { test } from "node:test";
import type { PodObject } from "../../src/status/types.ts";
import type { PodEvent } from "../../src/store/event.ts";
import { answer, type List, listOf, manyPods, OURS, PODS, pod, refusal, serve } from "./harness.ts";

const namesIn = ({ items }: List<PodObject>) => items.map(({ metadata }) => metadata.name);

test("pages add up to the whole list, and all carry the first page's position", async (t) => {
  const { call, create, engine, get } = await serve(t);
  assert.deepEqual((await get<List<PodObject>>(PODS)).items, []);
  await answer(call("POST", `${OURS}/apply`, manyPods(700)), 200);
  const whole = await get<List<PodObject>>(PODS);
  assert.equal(new Set(namesIn(whole)).size, 700);
  assert.equal(whole.metadata.actionsHead, await engine.fleet.actions.head());

  const first = await get<List<PodObject>>(`${PODS}?limit=400`);
  await create(pod("added-meanwhile"));
  const second = await get<List<PodObject>>(
    `${PODS}?limit=400&continue=${first.metadata.continue}`,
  );
  assert.equal(first.items.length, 400);
  assert.deepEqual([...namesIn(first), ...namesIn(second)], namesIn(whole));
  assert.deepEqual(second.metadata, whole.metadata);

  for (const query of ["limit=-1", "continue=nonsense", "fieldSelector=a=b", "labelSelector=="]) {
    await refusal(call("GET", `${PODS}?${query}`), 400);
  }
});

test("pods and events are selected by namespace, label and field", async (t) => {
  const { call, get } = await serve(t);
  const pods = [
    pod("a", { labels: { app: "web" } }, { nodeName: "vm-1" }),
    pod("b", { labels: { app: "db" } }),
    pod("c", { labels: { app: "web" }, namespace: "other" }),
  ];
  await answer(call("POST", `${OURS}/apply`, listOf(pods)), 200);
  const names = async (path: string) => namesIn(await get(path));
  assert.deepEqual(await names(PODS), ["a", "b"]);
  assert.deepEqual(await names("/api/v1/pods?labelSelector=app=web"), ["a", "c"]);
  assert.deepEqual(await names("/api/v1/pods?fieldSelector=spec.nodeName!=vm-1"), ["b", "c"]);

  for (const path of ["default/pods/a", "default/pods/b", "other/pods/c"]) {
    await refusal(call("POST", `/api/v1/namespaces/${path}/reports`, {}), 422);
  }
  async function rejected(path: string, selector = ""): Promise<string[]> {
    const query = `fieldSelector=reason=ReportRejected,${selector}`;
    const { items } = await get<List<PodEvent>>(`/api/v1/${path}?${query}`);
    return items.map((event) => event.involvedObject.name);
  }
  const { uid } = (await get(`${PODS}/b`)).metadata;
  assert.deepEqual(await rejected("events"), ["a", "b", "c"]);
  assert.deepEqual(await rejected("namespaces/other/events"), ["c"]);
  assert.deepEqual(await rejected("events", "involvedObject.name=c"), ["c"]);
  assert.deepEqual(await rejected("events", `involvedObject.uid=${uid}`), ["b"]);
  assert.deepEqual(await rejected("events", "involvedObject.kind=Node"), []);
  assert.deepEqual(await rejected("namespaces/other/events", "involvedObject.name=a"), []);
});
