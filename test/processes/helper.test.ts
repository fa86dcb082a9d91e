import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";
import { packagePath } from "../../src/support/package.ts";
import {
  allGone,
  FAMILY_SCRIPT,
  familyIn,
  isRunning,
  scratchFolder,
  textOf,
} from "../support/real-processes.ts";

const OWNER = packagePath("test/processes/fixtures/owner.mjs");
const FEW_HANDLES = packagePath("test/processes/fixtures/few-handles.mjs");

/** Starts a process that owns a helper, as the leader of a process group. */
function startOwner(t: TestContext, script: string, env = process.env) {
  const folder = scratchFolder(t);
  const owner = spawn(process.execPath, [OWNER, folder, script], { detached: true, env });
  t.after(() => owner.kill("SIGKILL"));
  assert.ok(owner.pid);
  return { owner, pid: owner.pid, folder };
}

for (const [victim, sign] of Object.entries({ "the owner": 1, "the owner's whole group": -1 })) {
  test(`after kill -9 of ${victim}, no process is left`, async (t) => {
    const { pid, folder } = startOwner(t, FAMILY_SCRIPT);
    const family = await familyIn(folder);
    process.kill(sign * pid, "SIGKILL");
    await allGone(Object.values(family));
  });
}

test("when the thread that owns it is killed, no process is left", async (t) => {
  const folder = scratchFolder(t);
  const thread = new Worker(OWNER, { argv: [folder, FAMILY_SCRIPT], execArgv: [] });
  t.after(() => thread.terminate());
  const family = await familyIn(folder);
  await thread.terminate();
  await allGone(Object.values(family));
});

test("Ctrl-C reaches only the owner, and SIGTERM does not end the helper", async (t) => {
  const { owner, pid, folder } = startOwner(t, FAMILY_SCRIPT);
  const family = await familyIn(folder);
  process.kill(family.helper, "SIGTERM");
  process.kill(-pid, "SIGINT");
  await once(owner.stdout, "data");
  assert.ok(Object.values(family).every(isRunning));
});

test("a container writes freely while the owner is frozen, and not to its stdout", async (t) => {
  const script = `echo ok > waiting; until [ -e go ]; do sleep 0.02; done
    yes | head -c 20000000 && yes | head -c 20000000 >&2; echo $? > written`;
  const { owner, pid, folder } = startOwner(t, script);
  await textOf(folder, "waiting");
  process.kill(pid, "SIGSTOP");
  writeFileSync(join(folder, "go"), "");

  assert.equal(await textOf(folder, "written"), "0");
  assert.equal(owner.stdout.read(), null);
  assert.equal(owner.stderr.read(), null);
});

test("commands run where there is no temporary folder for pipes", async (t) => {
  const env = { ...process.env, TMPDIR: "/no/such/folder" };
  const { folder } = startOwner(t, "yes | head -c 2000000; echo $? > written", env);
  assert.equal(await textOf(folder, "written"), "0");
});

test("running out of file handles is our trouble, and passes", async () => {
  const command = ["-c", 'ulimit -n 64 && exec "$0" "$1"', process.execPath, FEW_HANDLES];
  const { stdout } = await promisify(execFile)("sh", command, { timeout: 30_000 });
  const { inOwner, inHelper, afterwards } = JSON.parse(stdout);

  assert.equal(inOwner, "resources");
  const seen = new Set(inHelper);
  seen.delete("overload");
  assert.deepEqual(seen, new Set(["success", "resources"]));
  assert.equal(afterwards, "success");
});
