import assert from "node:assert/strict";
import { on } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { test } from "node:test";
import { Registry } from "prom-client";
import { Controller } from "../../src/controller/controller.ts";
import { guardOwnPods } from "../../src/controller/guard-loop.ts";
import { LocalDispatcher } from "../../src/dispatch/local.ts";
import { ProbePool } from "../../src/dispatch/pool/pool.ts";
import { DEFAULT_GUARD_POLICY } from "../../src/guard/policy.ts";
import { EngineMetrics } from "../../src/metrics/engine-metrics.ts";
import { DEFAULT_RULES } from "../../src/reducer/rules.ts";
import { definitionOf } from "../../src/simulation/world/manifest.ts";
import { MemoryStore } from "../../src/store/memory/store.ts";
import { monotonicClock } from "../../src/support/clock.ts";
import { listen } from "../probes/support/servers.ts";
import { retentions } from "../support/retention.ts";

test("a thread that dies with a probe in flight restarts nothing", {
  timeout: 60_000,
}, async (t) => {
  const server = createServer();
  const requests = on(server, "request");
  const nextResponse = async (): Promise<ServerResponse> => (await requests.next()).value[1];
  const port = await listen(t, server);

  const pool = new ProbePool({ threads: 1, onError() {} });
  const clock = monotonicClock();
  const store = new MemoryStore(clock, retentions());
  const registry = new Registry();
  const controller = new Controller({
    clock,
    store,
    rules: DEFAULT_RULES,
    dispatcher: new LocalDispatcher(
      pool,
      { worker: true, allowExec: false },
      { network: 9, commands: 1 },
    ),
    metrics: new EngineMetrics(registry, false),
    newUid: () => "uid",
    execute() {},
  });
  t.after(() => controller.close().then(() => pool.close()));
  void guardOwnPods(controller, store, DEFAULT_GUARD_POLICY, t.signal);
  await pool.ready();

  const livenessProbe = {
    httpGet: { port },
    periodSeconds: 1,
    timeoutSeconds: 50,
    failureThreshold: 1,
  };
  const spec = { containers: [{ name: "app", livenessProbe }] };
  controller.create(definitionOf("external", spec, "127.0.0.1"), false);

  await nextResponse();
  await pool.threads[0]?.terminate();
  (await nextResponse()).end();
  const third = await nextResponse();
  assert.deepEqual(
    (await store.actions.latest(9)).map(({ type }) => type),
    ["ready"],
  );
  assert.match(await registry.metrics(), /unknown_total\{cause="lost"\} [1-9]/);

  // A real failure still gets through.
  const later = store.actions.follow(await store.actions.head(), t.signal);
  third.writeHead(500).end();
  for await (const batch of later) {
    if (batch.some((item) => item.type === "entry" && item.value.type === "restart")) return;
  }
  assert.fail("no restart followed");
});
