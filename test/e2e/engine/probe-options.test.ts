import assert from "node:assert/strict";
import { createServer } from "node:http";
import { describe, it, type TestContext } from "node:test";
import { listen } from "../../probes/support/servers.ts";
import { Cli, folderWith, listOf, podOf, runCli, startRun } from "../../support/cli.ts";
import { launch, PODS, redisFor } from "../../support/deployment.ts";

const SECRET = "hunter2";

/** It answers 401 without the secret. With it, it echoes it, in a reply that earns a warning. */
async function guardedPod(t: TestContext, valueFrom: object): Promise<object> {
  const server = createServer(({ headers: { authorization } }, response) => {
    response.writeHead(authorization === SECRET ? 300 : 401).end(authorization);
  });
  const httpHeaders = [{ name: "Authorization", valueFrom }];
  const httpGet = {
    host: "127.0.0.1",
    port: await listen(t, server),
    httpHeaders,
    keepAlive: true,
  };
  return podOf("web", { readinessProbe: { httpGet, periodMilliseconds: 200, timeoutSeconds: 20 } });
}

describe("probe options", { concurrency: 2 }, () => {
  it("uses a secret only if it is allowed, and an address only if it is not denied", async (t) => {
    const input = {
      stdin: listOf([await guardedPod(t, { env: "API_TOKEN" })]),
      env: { API_TOKEN: SECRET },
    };
    const allowing = ["probe", "-", "--allow-secret-env", "API_*"];
    const [refused, allowed, denied] = await Promise.all([
      runCli(t, ["probe", "-"], input),
      runCli(t, allowing, input),
      runCli(t, [...allowing, "--deny-addresses", "127.0.0.0/8"], input),
    ]);
    assert.match(refused.stderr, /the probe will not run: variable API_TOKEN is not allowed/);
    assert.match(refused.stdout, /^unknown .*--allow-secret-env/);
    assert.match(allowed.stdout, /^warning /);
    assert.doesNotMatch(allowed.stdout + allowed.stderr, /hunter2|will not run/);
    assert.match(denied.stdout, /^unknown .*--deny-addresses/);
  });

  it("keeps a worker's secret out of Redis, the API, logs and events", async (t) => {
    const redis = await redisFor(t);
    const monitor = await redis.client.monitor();
    t.after(() => monitor.disconnect());
    let commands = "";
    monitor.on("error", () => {});
    monitor.on("monitor", (_, args: string[]) => {
      commands += args.join(" ");
    });

    const folder = folderWith(t, { token: SECRET });
    const worker = launch(t, "worker", redis.url, "--allow-secret-files", folder);
    const controller = launch(t, "controller", redis.url, "--output", "json");
    await Promise.all([worker.ready(), controller.ready()]);
    const pod = await guardedPod(t, { file: `${folder}/token` });
    assert.equal((await controller.request("POST", PODS, pod)).status, 201);
    await controller.event("web", { reason: "ProbeWarning" });
    await controller.until("the event in Redis", () => commands.includes("ProbeWarning"));

    const served = JSON.stringify(await controller.pod("web"));
    assert.ok(served.includes(`${folder}/token`));
    const output = controller.stdout + controller.stderr + worker.stderr;
    assert.ok(!(commands + served + output).includes(SECRET));
  });

  it("tries a single probe again if a stall of its own may have spoiled it", async (t) => {
    let requests = 0;
    const server = createServer(({ socket }, response) => {
      if (++requests > 1) return void response.end();
      cli.child.kill("SIGSTOP");
      setTimeout(() => socket.destroy() && cli.child.kill("SIGCONT"), 1000);
    });
    const livenessProbe = { httpGet: { port: await listen(t, server) }, timeoutSeconds: 5 };
    const cli = new Cli(t, ["probe", "-"], { stdin: listOf([podOf("web", { livenessProbe })]) });
    assert.match((await cli.ended).stdout, /^success /);
    assert.equal(requests, 2);
  });

  it("does not call a hook at a denied address, and says why", async (t) => {
    let calls = 0;
    const port = await listen(
      t,
      createServer().on("connection", () => calls++),
    );
    const container = { command: ["sleep", "60"], lifecycle: { postStart: { httpGet: { port } } } };
    const stdin = listOf([podOf("web", container, { restartPolicy: "Never" })]);
    const run = await startRun(t, ["-", "--runtime", "process", "--deny-addresses", "127.0.0.1"], {
      stdin,
    });
    await run.event("web", { reason: "FailedPostStartHook" });
    await run.until("the reason in the log", () => run.stderr.includes("out of --deny-addresses"));
    assert.equal(calls, 0);
  });
});
