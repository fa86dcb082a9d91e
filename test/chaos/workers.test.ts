import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { CliOptions, Server } from "../support/cli.ts";
import { type RedisServer, startRedisServer } from "../support/redis.ts";
import { type Chaos, type Fault, runChaos } from "./chaos.ts";
import { preloading } from "./deployment.ts";
import { listen } from "./targets.ts";

const MAX_ACTIONS = 30;

const ACTIVE = 'fleetprobe_workers{state="active"}';
const BENCHED = 'fleetprobe_workers{state="benched"}';

const killed: Fault = {
  name: "a worker killed",
  async strike(chaos) {
    const { deployment, dice } = chaos;
    await deployment.end(dice.pick(deployment.workers), "SIGKILL");
    chaos.sickenAFew();
    await deployment.untilGauge(ACTIVE, 1);
    // With nobody left to ask, the failures that one worker sees stand.
    await chaos.untilCured();
  },
};

const blind: Fault = {
  name: "a worker that cannot reach the targets",
  async strike(chaos, t) {
    const wall = await listen(t, (socket) => socket.resetAndDestroy());
    const worker = await swapWorker(chaos, preloading("blind", { CHAOS_WALL_PORT: String(wall) }));
    chaos.sickenAFew();
    await chaos.deployment.untilGauge(BENCHED, 1);
    chaos.sickenAFew();
    await chaos.untilCured();
    await chaos.deployment.end(worker, "SIGTERM");
  },
};

const mute: Fault = {
  name: "a worker whose every result is unknown",
  async strike(chaos) {
    const worker = await swapWorker(chaos, preloading("no-ports"));
    await chaos.deployment.untilGauge(ACTIVE, 2);
    // Their failures wait for a second opinion that only this worker could give.
    chaos.sickenAFew();
    await chaos.untilCured();
    assert.ok(chaos.deployment.controllers.some(({ stderr }) => /are unknown/.test(stderr)));
    await chaos.deployment.end(worker, "SIGTERM");
  },
};

async function swapWorker({ deployment, dice }: Chaos, options: CliOptions): Promise<Server> {
  const ended = deployment.end(dice.pick(deployment.workers), "SIGTERM");
  const [worker] = await Promise.all([deployment.start("worker", options), ended]);
  return worker;
}

const stopped: Fault = {
  name: "all workers stopped for a while",
  async strike(chaos) {
    const { deployment } = chaos;
    for (const { child } of deployment.workers) child.kill("SIGSTOP");
    const sick = chaos.sickenAFew();
    // For longer than a probe's timeout, so those in flight wake to find their time gone.
    await Promise.all([deployment.untilGauge(ACTIVE, 0), sleep(11_000)]);

    const { status } = await chaos.controller.pod(chaos.dice.pick(sick).name);
    assert.deepEqual(
      status.probes?.map(({ lastResult }) => lastResult?.result),
      ["unknown", "unknown"],
    );
    for (const { child } of deployment.workers) child.kill("SIGCONT");
  },
};

const deaf = ({ client }: RedisServer): Fault => ({
  name: "a subscriber that stops reading",
  notice: "gap",
  async strike(chaos) {
    const { deployment, subscriber, targets } = chaos;
    const newest = async () => Number(await client.hget("fleetprobe:meta", "actions"));
    await subscriber.pause();
    const pausedAt = performance.now();
    const unreadFrom = await newest();

    // Each makes two actions, so the first restarts are trimmed away unread.
    const count = MAX_ACTIONS / 2 + 5;
    chaos.sicken("liveness", count);
    await deployment.until("the restarts", async () => (await newest()) >= unreadFrom + 2 * count);
    assert.equal(await client.xlen("fleetprobe:actions"), MAX_ACTIONS);
    await chaos.untilProbed(
      targets.filter(({ isBrisk }) => !isBrisk),
      pausedAt,
    );
    subscriber.resume();
  },
});

test("a fleet outlives the faults of its workers and its subscriber", async (t) => {
  const redis = await startRedisServer();
  t.after(() => redis.stop());
  const setup = { url: redis.url, controllerArgs: ["--max-actions", String(MAX_ACTIONS)] };
  await runChaos(t, setup, [killed, blind, mute, stopped, deaf(redis)]);
});
