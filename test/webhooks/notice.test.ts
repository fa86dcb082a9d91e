import assert from "node:assert/strict";
import { describe, it } from "node:test";
import type { PodEvent } from "../../src/store/event.ts";
import type { StoredPod } from "../../src/store/store.ts";
import { noticeOfAction, noticeOfEvent } from "../../src/webhooks/notice.ts";
import { actionOf, eventOf, webhookOf } from "./samples.ts";

const WEB = { pod: { uid: "uid-web", definition: { labels: { app: "web" }, node: "vm-1" } } };
const store = {
  read: async ([key]: readonly string[]) => [
    key === "default/web" ? (WEB as unknown as StoredPod) : undefined,
  ],
};

const noticeFor = (event: PodEvent, fields: object) =>
  noticeOfEvent(event, webhookOf(fields).choice, store);

describe("what a webhook is sent", () => {
  it("is restarts and stops, unless it says otherwise", async () => {
    const types = ["start", "stop", "restart", "ready", "unready"] as const;
    const chosen = (fields: object) =>
      types.filter((type) => noticeOfAction(actionOf("web", { type }), webhookOf(fields).choice));
    assert.deepEqual(chosen({}), ["stop", "restart"]);
    assert.deepEqual(chosen({ actions: ["unready"] }), ["unready"]);
    assert.deepEqual(chosen({ events: ["BackOff"] }), []);
    assert.equal(await noticeFor(eventOf("web"), {}), undefined);
  });

  it("is the events that have every field of one rule", async () => {
    const events = ["BackOff", { reason: "Unhealthy", outcome: "held" }, { type: "Normal" }];
    const isSent = async (fields: Partial<PodEvent>) =>
      (await noticeFor(eventOf("web", fields), { events })) !== undefined;
    assert.equal(await isSent({}), true);
    assert.equal(await isSent({ reason: "Unhealthy", outcome: "held" }), true);
    assert.equal(await isSent({ reason: "Unhealthy", outcome: "below-threshold" }), false);
    assert.equal(await isSent({ reason: "Started", type: "Normal" }), true);
  });

  it("has a repeated event only if asked, and then under a new id", async () => {
    const [first, again] = [eventOf("web"), eventOf("web", { count: 2 })];
    assert.equal(await noticeFor(again, { events: ["BackOff"] }), undefined);
    const fields = { events: ["BackOff"], repeats: true };
    const [a, b] = [await noticeFor(first, fields), await noticeFor(again, fields)];
    assert.ok(a && b && a.id !== b.id);
  });

  it("is narrowed by namespace and labels, which for an event are its pod's", async () => {
    const filters: [object, boolean][] = [
      [{ namespaces: ["shop", "default"], labels: { app: "web" } }, true],
      [{ namespaces: ["shop"] }, false],
      [{ labels: { app: "web", tier: "front" } }, false],
    ];
    for (const [filter, isSent] of filters) {
      const notice = await noticeFor(eventOf("web"), { events: ["BackOff"], ...filter });
      assert.equal(notice?.node, isSent ? "vm-1" : undefined);
      assert.equal(noticeOfAction(actionOf("web"), webhookOf(filter).choice) !== undefined, isSent);
    }
  });

  it("is only its own node's, if it is an agent's", async () => {
    for (const node of ["vm-1", "vm-2"]) {
      const choice = { ...webhookOf({ actions: ["restart"], events: ["BackOff"] }).choice, node };
      const ofEvent = await noticeOfEvent(eventOf("web"), choice, store);
      const ofAction = noticeOfAction(actionOf("web", { node: "vm-1" }), choice);
      assert.deepEqual([Boolean(ofEvent), Boolean(ofAction)], [node === "vm-1", node === "vm-1"]);
    }
  });

  it("has the event of a pod that has gone, unless labels are asked for", async () => {
    const events = ["BackOff"];
    assert.ok(await noticeFor(eventOf("gone"), { events }));
    assert.equal(await noticeFor(eventOf("gone"), { events, labels: { app: "web" } }), undefined);
  });
});
