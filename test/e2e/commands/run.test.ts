import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Cli,
  folderWith,
  listOf,
  podOf,
  runCli,
  Server,
  startRun,
  TOKEN,
} from "../../support/cli.ts";
import { allGone } from "../../support/real-processes.ts";
import { startWebTarget } from "../../support/targets.ts";

const LEAVES_A_MARK = podOf("marker", { command: ["touch", "started"] });

/** Starts a shell script as a container, and waits for it to write the file `pids`. */
async function startScript(t: TestContext, script: string, container: object = {}) {
  const pod = podOf("script", { command: ["sh", "script.sh"], ...container });
  const folder = folderWith(t, { "pod.json": JSON.stringify(pod), "script.sh": script });
  const read = (name: string) =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : "";

  const run = await startRun(t, [join(folder, "pod.json"), "--runtime", "process"]);
  await run.until("the script to start", () => read("pids").endsWith("\n"));
  await run.action({ type: "ready" });
  return { run, read, pids: read("pids").split(" ").map(Number) };
}

describe("stopping fleetprobe run", { concurrency: 3 }, () => {
  it("Ctrl-C runs preStop, then signals, and exits 0, even if npm repeats it", async (t) => {
    const { run, read } = await startScript(
      t,
      "trap 'echo signalled >> log; exit' TERM; echo $$ > pids; sleep 100 & wait",
      {
        lifecycle: { preStop: { exec: { command: ["sh", "-c", "sleep 1; echo preStop >> log"] } } },
      },
    );
    run.pressCtrlC();
    await sleep(5);
    run.child.kill("SIGINT");

    assert.equal((await run.ended).code, 0);
    assert.equal(read("log"), "preStop\nsignalled\n");
    assert.deepEqual(
      run.actions().map(({ type }) => type),
      ["start", "ready", "stop", "unready"],
    );
  });

  it("a second Ctrl-C ends at once, and leaves no child", async (t) => {
    const { run, pids } = await startScript(t, "trap '' TERM; echo $$ > pids; sleep 100");
    run.pressCtrlC();
    await run.action({ type: "stop" });
    await sleep(600);
    run.pressCtrlC();

    assert.equal((await run.ended).code, 130);
    await allGone(pids);
  });

  it("kill -9 leaves no child, grandchild or helper", async (t) => {
    const { run, pids } = await startScript(
      t,
      "trap '' TERM; sleep 100 & echo $$ $! $PPID > pids; wait",
    );
    assert.equal(pids.length, 3);
    run.child.kill("SIGKILL");
    await allGone(pids);
  });

  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    it(`${signal} publishes nothing for external pods`, async (t) => {
      const run = await startRun(t, ["-"], { stdin: listOf([podOf("web", {})]) });
      await run.action({ type: "ready" });
      const before = run.actions();
      run.child.kill(signal);

      assert.equal((await run.ended).code, 0);
      assert.deepEqual(run.actions(), before);
    });
  }

  it("a closed stdout stops it gracefully", async (t) => {
    const run = await startRun(t, []);
    run.child.stdout.destroy();
    await run.request("POST", "/api/v1/namespaces/default/pods", podOf("web", {}));

    const { code, stderr } = await run.ended;
    assert.equal(code, 0);
    assert.doesNotMatch(stderr, /EPIPE/);
  });

  it("a stalled reader of stdout holds up neither the probes nor the end", async (t) => {
    const target = await startWebTarget(t);
    const readinessProbe = { httpGet: { port: target.port }, periodSeconds: 1 };
    const chatter = Array.from({ length: 3000 }, (_, i) => podOf(`idle-${i}`, {}));
    const stdin = listOf([...chatter, podOf("web", { readinessProbe })]);
    const run = new Server(t, ["run", "-", "--listen", "127.0.0.1:0"], { stdin });
    run.child.stdout.pause();

    await run.ready();
    await run.until("three probes", () => target.requests >= 3);
    assert.equal((await run.pod("web")).status.containerStatuses[0]?.ready, true);
    run.child.kill("SIGTERM");
    assert.deepEqual(await once(run.child, "exit"), [0, null]);
    run.child.stdout.destroy();
  });
});

describe("starting fleetprobe run", { concurrency: 3 }, () => {
  it("reports every error in the manifests at once, and starts nothing", async (t) => {
    const head = "apiVersion: v1\nkind: Pod\nmetadata: {name: NAME}\nspec:\n  containers:\n";
    const cwd = folderWith(t, {
      "good.json": JSON.stringify(LEAVES_A_MARK),
      "no-command.yaml": `${head.replace("NAME", "a")}  - name: app\n`,
      "bad-port.yaml": `${head.replace("NAME", "b")}  - name: app
    command: [sleep, "1"]
    livenessProbe: {tcpSocket: {port: 70000}}
`,
    });
    const args = ["run", ".", "--runtime", "process", "--listen", "127.0.0.1:0"];
    const { code, stdout, stderr } = await runCli(t, args, { cwd });

    assert.deepEqual({ code, stdout }, { code: 2, stdout: "" });
    assert.match(stderr, /no-command\.yaml:6.*command/);
    assert.match(stderr, /bad-port\.yaml:8.*livenessProbe\.tcpSocket\.port/);
    assert.doesNotMatch(stderr, /^\s+at /m);
    assert.equal(existsSync(join(cwd, "started")), false);
  });

  it("starts nothing if its port is busy", async (t) => {
    const { port } = await startWebTarget(t);
    const cwd = folderWith(t, { "pod.json": JSON.stringify(LEAVES_A_MARK) });
    const args = ["run", ".", "--runtime", "process", "--listen", `127.0.0.1:${port}`];
    const { code, stdout, stderr } = await runCli(t, args, { cwd });

    assert.deepEqual({ code, stdout }, { code: 2, stdout: "" });
    assert.match(stderr, new RegExp(`^error: .*${port}.*--listen`, "m"));
    assert.equal(existsSync(join(cwd, "started")), false);
  });

  it("logs warnings, says once that it uses 127.0.0.1, and never logs the token", async (t) => {
    const readinessProbe = { httpGet: { port: (await startWebTarget(t)).port } };
    const stdin = listOf([
      podOf("a", { readinessProbe }),
      podOf("b", { readinessProbe }),
      podOf("c", { readinessProbe: { exec: { command: ["true"] } } }),
    ]);
    const run = await startRun(t, ["-", "--log-level", "debug"], { stdin });
    await run.action({ pod: "b", type: "ready", address: "127.0.0.1" });

    assert.match(run.stderr, /"level":"warn".*--allow-exec/);
    assert.equal(run.stderr.match(/no address go to 127\.0\.0\.1/g)?.length, 1);
    assert.ok(!run.stderr.includes(TOKEN));
  });

  it("takes a setting from a flag, else a variable, else the config file", async (t) => {
    const config = "node: from-file\nhost: 127.0.0.3\nlisten: 127.0.0.1:0\n";
    const cwd = folderWith(t, { "config.yaml": config });
    const env = {
      FLEETPROBE_CONFIG: "config.yaml",
      FLEETPROBE_NODE: "from-variable",
      FLEETPROBE_HOST: "127.0.0.2",
    };
    const stdin = listOf([podOf("web", {})]);
    const run = await new Server(t, ["run", "-", "--node", "from-flag"], {
      cwd,
      env,
      stdin,
    }).ready();

    const { node, address } = await run.action({ type: "ready" });
    assert.deepEqual({ node, address }, { node: "from-flag", address: "127.0.0.2" });
    assert.notEqual(new URL(run.url).port, "9467");
  });

  it("prints text or nothing when asked to", async (t) => {
    const stdin = listOf([podOf("web", {})]);
    const text = new Cli(t, ["run", "-", "--listen", "127.0.0.1:0", "-o", "text"], { stdin });
    await text.until("a line of text", () =>
      /^\d\d:\d\d:\d\d {2}ready +web\/app/m.test(text.stdout),
    );

    const quiet = await startRun(t, ["-", "--output", "none"], { stdin });
    quiet.pressCtrlC();
    assert.equal((await quiet.ended).stdout, "");
  });
});
