// Trouble of the engine's own must never restart a healthy container, even at a threshold of 1,
// and must not leave the engine blind to one that is really dead.
import assert from "node:assert/strict";
import { connect, type Socket } from "node:net";
import { describe, it, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { type CliOptions, listOf, podOf, type Server, startRun } from "../../support/cli.ts";
import { startNameServer, startWebTarget, type WebTarget } from "../../support/targets.ts";

const PODS = Array.from({ length: 12 }, (_, i) => `web-${i}`);
const TIMEOUT_MS = 2000;
/** Long enough that some probes are in flight at any moment. */
const REPLY_MS = 400;

function podFor(name: string, port: number, host?: string): object {
  const probe = {
    httpGet: { path: `/${name}`, port, host },
    periodSeconds: 1,
    timeoutSeconds: TIMEOUT_MS / 1000,
    failureThreshold: 1,
  };
  return podOf(name, { livenessProbe: probe, readinessProbe: probe });
}

async function startFleet(
  t: TestContext,
  setUp: CliOptions & { args?: string[]; hostOf?: (pod: string) => string } = {},
): Promise<{ run: Server; target: WebTarget }> {
  const target = await startWebTarget(t, REPLY_MS);
  const stdin = listOf(PODS.map((name) => podFor(name, target.port, setUp.hostOf?.(name))));
  const run = await startRun(t, ["-", ...(setUp.args ?? [])], { ...setUp, stdin });
  for (const pod of PODS) await run.action({ pod, type: "ready" });
  return { run, target };
}

async function assertOnlyTheDeadIsRestarted(run: Server, target: WebTarget): Promise<void> {
  const before = target.requests;
  await run.until("probing to go on", () => target.requests > before + 4 * PODS.length);
  assert.deepEqual(harm(run), []);

  target.hung.add("/web-0");
  await run.action({ pod: "web-0", type: "restart", reason: "LivenessFailed" });
  assert.deepEqual(harm(run), ["unready web-0", "restart web-0"]);
}

function harm(run: Server): string[] {
  return run
    .actions()
    .filter(({ type }) => type === "restart" || type === "unready" || type === "stop")
    .map(({ type, pod }) => `${type} ${pod}`);
}

/** Freezes the engine just after a request has arrived, so that its reply comes meanwhile. */
async function freeze(run: Server, target: WebTarget, ms: number): Promise<void> {
  const before = target.requests;
  await run.until("a probe in flight", () => target.requests > before);
  run.child.kill("SIGSTOP");
  await sleep(ms);
  run.child.kill("SIGCONT");
}

describe("no healthy container is restarted", { concurrency: true }, () => {
  it("when the engine is frozen for 10 s", async (t) => {
    const { run, target } = await startFleet(t);
    await freeze(run, target, 10_000);
    await assertOnlyTheDeadIsRestarted(run, target);
  });

  it("when the engine is frozen again and again for just under the timeout", async (t) => {
    const { run, target } = await startFleet(t);
    for (const shortByMs of [10, 50, 100, 200, 20, 300]) {
      await freeze(run, target, TIMEOUT_MS - shortByMs);
    }
    await assertOnlyTheDeadIsRestarted(run, target);
  });

  it("when the engine runs out of file handles", async (t) => {
    const maxFiles = 256;
    const { run, target } = await startFleet(t, { maxFiles });

    // Connections to its API take the handles, also each one that a finished probe gives back.
    const port = Number(new URL(run.url).port);
    const held = new Set<Socket>();
    const hog = setInterval(() => {
      while (held.size < maxFiles) {
        const socket = connect(port, "127.0.0.1");
        held.add(socket.on("error", () => {}).on("close", () => held.delete(socket)));
      }
    }, 50);
    await sleep(6000);
    clearInterval(hog);
    for (const socket of held) socket.destroy();

    await run.until("the metrics to count probes that got no handle", async () => {
      const response = await run.request("GET", "/metrics").catch(() => undefined);
      return /cause="resources".*\} [1-9]/.test((await response?.text()) ?? "");
    });
    await assertOnlyTheDeadIsRestarted(run, target);
  });

  it("when the resolver hangs", async (t) => {
    const names = await startNameServer(t);
    const { run, target } = await startFleet(t, {
      args: ["--dns-servers", names.address],
      hostOf: (pod) => `${pod}.fleet.test`,
    });

    names.hung = true;
    const newcomer = podFor("newcomer", target.port, "newcomer.fleet.test");
    const created = await run.request("POST", "/api/v1/namespaces/default/pods", newcomer);
    assert.equal(created.status, 201);
    await run.event("newcomer", { reason: "ProbeUnknown" });
    await run.until(
      "the known names to be asked again",
      () => names.ignoredQueries > PODS.length * 2,
    );
    await sleep(2 * TIMEOUT_MS);

    // The last good address serves while the resolver still hangs.
    await assertOnlyTheDeadIsRestarted(run, target);
    names.hung = false;
    await run.action({ pod: "newcomer", type: "ready" });
  });
});
