import assert from "node:assert/strict";
import { test } from "node:test";
import { SharedClock } from "../../src/cluster/clock.ts";
import { adopterRole } from "../../src/engine/roles/adopter.ts";
import type { RoleContext } from "../../src/engine/roles/role.ts";
import type { RuntimeOrder } from "../../src/runtimes/adopted.ts";
import { logger, pod, serve } from "../api/harness.ts";

const HOUR_MS = 3_600_000;

test("an agent carries out new orders after Redis' clock went back", {
  timeout: 60_000,
}, async (t) => {
  const { engine, create } = await serve(t);
  await create(pod("web", {}, { nodeName: "here" }));

  // Expiries follow Redis at once, while the agent's own time is still an hour ahead.
  const clock = new SharedClock();
  clock.adjust(Date.now() + HOUR_MS, performance.now(), performance.now());
  clock.adjust(Date.now(), performance.now(), performance.now());

  const context = { link: { clock }, options: { runtime: "external", node: "here", logger } };
  const handedOver = new Promise<RuntimeOrder>((resolve) => {
    const runtime = { carryOut: async (order: RuntimeOrder) => resolve(order) };
    const role = adopterRole(context as RoleContext, runtime, engine.fleet);
    t.after(() => role.stop());
  });
  await engine.fleet.request({ namespace: "default", name: "web" }, { type: "restart", id: "1" });

  const order = await handedOver;
  assert.deepEqual([order.type, order.pod], ["restart", "web"]);
});
