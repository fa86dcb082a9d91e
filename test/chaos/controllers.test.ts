import assert from "node:assert/strict";
import { test } from "node:test";
import { SHARDS } from "../../src/store/shards.ts";
import { jsonLines, type Server } from "../support/cli.ts";
import { type RedisServer, startRedisServer } from "../support/redis.ts";
import { type Chaos, type Fault, runChaos } from "./chaos.ts";
import { preloading, type Role } from "./deployment.ts";

const MINUTE_MS = 60_000;

/** Resolves to the time from now until the other controller schedules every shard. */
async function takeoverMs({ deployment }: Chaos, from: Server): Promise<number> {
  const startedAt = performance.now();
  const others = deployment.controllers.filter((controller) => controller !== from);
  await deployment.untilGauge("fleetprobe_shards", SHARDS, others);
  return Math.round(performance.now() - startedAt);
}

const killed: Fault = {
  name: "kill -9 of a controller",
  async strike(chaos, t) {
    const { controller, deployment } = chaos;
    const ended = deployment.end(controller, "SIGKILL");
    chaos.sickenAFew();
    const tookMs = await takeoverMs(chaos, controller);
    t.diagnostic(`shards were scheduled again after ${tookMs} ms`);
    assert.ok(tookMs < 20_000);
    await ended;
  },
};

const terminated = ({ client }: RedisServer): Fault => ({
  name: "SIGTERM to a controller",
  async strike(chaos, t) {
    const { controller, deployment } = chaos;
    const members = () => client.zcard("fleetprobe:members");
    const membersBefore = await members();
    const [tookMs] = await Promise.all([
      takeoverMs(chaos, controller),
      deployment.end(controller, "SIGTERM").then(async (code) => {
        assert.equal(code, 0);
        assert.equal(await members(), membersBefore - 1, "it left its leases to run out");
      }),
    ]);
    t.diagnostic(`shards were scheduled again after ${tookMs} ms`);
    assert.ok(tookMs < 10_000);
  },
});

const frozen: Fault = {
  name: "a controller frozen past its lease, and thawed",
  async strike(chaos) {
    const { controller, deployment } = chaos;
    // It wakes to failures in its inbox, of incidents that the other has dealt with since.
    const sick = chaos.sicken("liveness", 12);
    for (const target of sick) target.unanswered = [];
    const areInFlight = () => sick.every(({ unanswered }) => unanswered?.length);
    await deployment.until("a failing probe of each in flight", areInFlight);
    controller.child.kill("SIGSTOP");
    for (const target of sick) target.answerAtLast();

    await takeoverMs(chaos, controller);
    await chaos.untilCured();
    controller.child.kill("SIGCONT");
    await controller.until("word of its loss", () => /passed to another/.test(controller.stderr));
  },
};

const skewed: Fault = {
  name: "clocks a minute apart",
  async strike(chaos) {
    const { deployment, subscriber } = chaos;
    const old = [...deployment.controllers, ...deployment.workers];
    const starts = (["controller", "worker"] as const).flatMap((role) =>
      [MINUTE_MS, -MINUTE_MS].map((skewMs) => startSkewed(chaos, role, skewMs)),
    );
    await Promise.all(starts);
    await Promise.all(old.map((server) => deployment.end(server, "SIGTERM")));
    await deployment.makeWhole();

    await chaos.untilCured();
    const seen = subscriber.actions.length;
    const fromMs = Date.now();
    chaos.sicken("liveness", 6);
    await chaos.untilCured();
    for (const { at } of subscriber.actions.slice(seen)) {
      const isTrueTime = Date.parse(at) > fromMs - 5000 && Date.parse(at) < Date.now() + 5000;
      assert.ok(isTrueTime, `${at} is not Redis' time`);
    }
  },
};

async function startSkewed({ deployment }: Chaos, role: Role, skewMs: number): Promise<void> {
  const options = preloading("skewed", { CHAOS_SKEW_MS: String(skewMs) });
  const { stderr } = await deployment.start(role, options);
  const loggedAt = new Date(jsonLines<{ time: string }>(stderr).at(-1)?.time ?? Number.NaN);
  const offMs = loggedAt.getTime() - Date.now();
  assert.ok(Math.abs(offMs - skewMs) < MINUTE_MS / 2, "the preload did not set the clock");
}

test("a fleet outlives the faults of its controllers", async (t) => {
  const redis = await startRedisServer();
  t.after(() => redis.stop());
  await runChaos(t, redis, [killed, terminated(redis), frozen, skewed]);
});
