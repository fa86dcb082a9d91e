import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { type TestContext, test } from "node:test";
import type { Hook } from "../../../src/spec/model.ts";
import { eventually } from "../../support/eventually.ts";
import {
  allGone,
  FAMILY_SCRIPT,
  familyIn,
  isRunning,
  textOf,
} from "../../support/real-processes.ts";
import { Harness } from "./harness.ts";

function shell(script: string, ...args: string[]): Hook {
  return { exec: { command: ["sh", "-c", script, ...args] } };
}

function startWithHook(t: TestContext, postStart: Hook): Harness {
  const h = new Harness(t);
  h.start("exec sleep 60", { env: [{ name: "WHO", value: "me" }], lifecycle: { postStart } });
  h.send({ type: "hook", hook: "postStart" });
  return h;
}

async function httpHook(t: TestContext, listener: RequestListener): Promise<Hook> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  return { httpGet: { port, path: "/hook", scheme: "HTTP" } };
}

test("an exec hook runs once, unexpanded, with the container's variables and folder", async (t) => {
  const h = startWithHook(t, shell('echo "$0" $WHO >> seen', "$(WHO)"));
  assert.equal((await h.report("hookEnded")).failed, false);
  h.send({ type: "hook", hook: "postStart" });
  assert.deepEqual(await h.story(), ["launched 1", "hookEnded 1", "launched 1", "hookEnded 1"]);
  assert.equal(await textOf(h.folder, "seen"), "$(WHO) me");
});

test("a hook fails if it exits with an error or cannot be run", async (t) => {
  const hooks: Hook[] = [
    shell("exit 1"),
    { exec: { command: ["no-such-program"] } },
    { httpGet: { port: "no-such-port", path: "/", scheme: "HTTP" } },
  ];
  for (const h of hooks.map((hook) => startWithHook(t, hook))) {
    assert.equal((await h.report("hookEnded")).failed, true);
  }
});

test("a daemon that a hook leaves behind lives until the container ends", async (t) => {
  const h = startWithHook(t, shell("sleep 60 & echo $! > daemon"));
  await h.report("hookEnded");
  const daemon = Number(await textOf(h.folder, "daemon"));
  assert.ok(isRunning(daemon));
  h.send({ type: "signal" });
  await allGone([daemon]);
});

test("a running exec hook is killed when the container ends", async (t) => {
  const h = startWithHook(t, shell(FAMILY_SCRIPT));
  const { main, child } = await familyIn(h.folder);
  h.send({ type: "kill" });
  await allGone([main, child]);
  await h.report("hookEnded");
  assert.deepEqual(await h.story(), ["launched 1", "ended 1", "hookEnded 1"]);
});

test("an httpGet hook goes to the runtime's host, and passes on any status", async (t) => {
  const paths: unknown[] = [];
  const hook = await httpHook(t, (request, response) => {
    paths.push(request.url);
    response.writeHead(500).end();
  });
  assert.equal((await startWithHook(t, hook).report("hookEnded")).failed, false);
  assert.deepEqual(paths, ["/hook"]);
});

test("a hanging httpGet hook ends with the container", async (t) => {
  let asked = false;
  const hook = await httpHook(t, () => {
    asked = true;
  });
  const h = startWithHook(t, hook);
  await eventually("the hook's request", () => asked);
  h.send({ type: "kill" });
  assert.equal((await h.report("hookEnded")).failed, true);
});
