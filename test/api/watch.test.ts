import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import type { PodObject } from "../../src/status/types.ts";
import type { PodEvent } from "../../src/store/event.ts";
import { retentions } from "../support/retention.ts";
import type { Harness, List, Status } from "./harness.ts";
import { answer, manyPods, OURS, PODS, pod, refusal, serve } from "./harness.ts";
import { type WatchEvent, watching } from "./watching.ts";

const EVENTS = "/api/v1/namespaces/default/events";

const told = (event?: WatchEvent) => `${event?.type} ${event?.object.metadata.name}`;
const versionOf = async ({ get }: Harness, path = PODS) =>
  (await get<List<unknown>>(path)).metadata.resourceVersion;
const put = ({ call }: Harness, name: string, labels: object) =>
  answer(call("POST", `${OURS}/apply`, pod(name, { labels })), 200);
/** At once: a delete would end at some later moment. */
const remove = ({ engine }: Harness, name: string) =>
  engine.fleet.request({ namespace: "default", name }, { type: "forget" });

test("a watch tells of each change, and resumes from any event", async (t) => {
  const api = await serve(t);
  await api.create(pod("old"));
  const from = (version: string) =>
    watching(api.call("GET", `${PODS}?watch=true&resourceVersion=${version}`));
  const watch = await from(await versionOf(api));

  await api.call("POST", "/api/v1/namespaces/other/pods", pod("elsewhere"));
  const created = await api.create(pod("web"));
  const added = await watch.next();
  assert.equal(told(added), "ADDED web");
  assert.deepEqual(added?.object.metadata, created.metadata);
  assert.deepEqual(added?.object.spec, created.spec);

  await put(api, "web", { tier: "front" });
  assert.deepEqual((await watch.next())?.object.metadata.labels, { tier: "front" });
  await remove(api, "web");
  const deleted = (await watch.until(({ type }) => type === "DELETED")).at(-1);
  assert.equal(deleted?.object.metadata.uid, created.metadata.uid);

  const resumed = await from(created.metadata.resourceVersion);
  assert.deepEqual(await resumed.next(), deleted);
});

test("with no version it begins with all there is, and can mark where that ends", async (t) => {
  const api = await serve(t);
  await answer(api.call("POST", `${OURS}/apply`, manyPods(250)), 200);
  const watch = await watching(api.call("GET", `${PODS}?watch=1&sendInitialEvents=true`));
  const initial = await watch.until(({ type }) => type !== "ADDED");
  assert.equal(new Set(initial.map(told)).size, 251);
  assert.deepEqual(initial.at(-1)?.object.metadata, {
    resourceVersion: await versionOf(api),
    annotations: { "k8s.io/initial-events-end": "true" },
  });

  const one = await watching(api.call("GET", `${PODS}?watch=1&fieldSelector=metadata.name=pod-1`));
  await put(api, "pod-10", { a: "b" });
  await put(api, "pod-1", { a: "b" });
  assert.deepEqual([await one.next(), await one.next()].map(told), [
    "ADDED pod-1",
    "MODIFIED pod-1",
  ]);
});

test("a copy kept by list and watch ends up as a new list, whatever happens", async (t) => {
  const api = await serve(t);
  const selected = `${PODS}?labelSelector=on=yes`;
  const step = fc.tuple(fc.constantFrom("a", "b", "c"), fc.constantFrom("yes", "no", "gone"));
  const byName = ({ items }: List<PodObject>) =>
    new Map(items.map(({ metadata }) => [metadata.name, metadata.resourceVersion]));
  let round = 0;

  const holds = fc.asyncProperty(fc.array(step), fc.boolean(), async (steps, isLate) => {
    const list = await api.get<List<PodObject>>(selected);
    const path = `${selected}&watch=true&resourceVersion=${list.metadata.resourceVersion}`;
    const early = isLate ? undefined : await watching(api.call("GET", path));
    for (const [name, on] of steps)
      await (on === "gone" ? remove(api, name) : put(api, name, { on }));
    const last = `last-${round++}`;
    await put(api, last, { on: "yes" });

    const copy = byName(list);
    const watch = early ?? (await watching(api.call("GET", path)));
    for (const { type, object } of await watch.until((event) => told(event).endsWith(last))) {
      const { name, resourceVersion } = object.metadata;
      assert.equal(copy.has(name), type !== "ADDED", `${type} ${name}`);
      if (type === "DELETED") copy.delete(name);
      else copy.set(name, resourceVersion);
    }
    assert.deepEqual(copy, byName(await api.get(selected)));
  });
  await fc.assert(holds, { seed: 6, numRuns: 15 });
});

test("a version of an earlier run, or from the future, is answered with 410", async (t) => {
  const earlier = await serve(t);
  const { resourceVersion } = (await earlier.create(pod("web"))).metadata;
  const api = await serve(t);
  await answer(api.call("POST", `${OURS}/apply`, manyPods(5)), 200);
  const from = (version: string) => api.call("GET", `${PODS}?watch=1&resourceVersion=${version}`);
  for (const version of [resourceVersion, "1", "999999999999999"]) {
    assert.equal((await refusal(from(version), 410)).reason, "Expired");
  }
  await refusal(from("latest"), 400);
});

test("events are watched too, and a watcher that falls behind is told so", async (t) => {
  const events = { maxAgeMs: 60_000, maxEntries: 5 };
  const api = await serve(t, { engine: { retention: { ...retentions(), events } } });
  await api.create(pod("web"));
  const query = `watch=1&resourceVersion=${await versionOf(api, EVENTS)}`;
  const watch = await watching<PodEvent & Status>(api.call("GET", `${EVENTS}?${query}`));
  await api.call("POST", `${PODS}/web/reports`, {});
  const event = await watch.next();
  assert.deepEqual([event?.type, event?.object.reason], ["ADDED", "ReportRejected"]);

  await answer(api.call("POST", `${OURS}/apply`, manyPods(20)), 200);
  const { fleet } = api.engine;
  const { items } = await fleet.summaries({ limit: 20 });
  await Promise.all(items.map((one) => fleet.request(one, { type: "delete" })));
  const error = (await watch.until(({ type }) => type === "ERROR")).at(-1);
  assert.deepEqual([error?.object.code, error?.object.reason], [410, "Expired"]);
  assert.equal(await watch.next(), undefined);
  await refusal(api.call("GET", `${EVENTS}?${query}`), 410);
});

test("a watch ends at its timeout, with a bookmark to go on from", async (t) => {
  const api = await serve(t);
  const query = "watch=1&timeoutSeconds=1&allowWatchBookmarks=true&labelSelector=nobody";
  const start = await versionOf(api);
  await api.create(pod("web"));
  const watch = await watching(api.call("GET", `${PODS}?${query}&resourceVersion=${start}`));
  const metadata = { resourceVersion: await versionOf(api) };
  const object = { kind: "Pod", apiVersion: "v1", metadata };
  assert.deepEqual(
    [await watch.next(), await watch.next()],
    [{ type: "BOOKMARK", object }, undefined],
  );
});
