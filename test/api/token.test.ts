import assert from "node:assert/strict";
import { mkdtemp, readdir, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { resolveToken } from "../../src/api/token.ts";

async function folder(t: TestContext): Promise<string> {
  const path = await mkdtemp(join(tmpdir(), "fleetprobe-token-"));
  t.after(() => rm(path, { recursive: true }));
  return path;
}

test("a given token is used, and no file is written", async (t) => {
  const home = await folder(t);
  const resolved = await resolveToken({ token: "secret\n", tokenFile: join(home, "token") });
  assert.deepEqual(resolved, { token: "secret" });
  assert.deepEqual(await readdir(home), []);
});

test("racing starts agree on one token, in a file that only its user can read", async (t) => {
  const home = await folder(t);
  process.env.XDG_STATE_HOME = home;
  const all = await Promise.all(Array.from({ length: 20 }, () => resolveToken({ token: "" })));
  const file = join(home, "fleetprobe", "token");
  for (const resolved of all) assert.deepEqual(resolved, { token: all[0]?.token, file });
  assert.match(all[0]?.token ?? "", /^[0-9a-f]{64}$/);
  assert.equal((await stat(file)).mode & 0o777, 0o600);
  assert.deepEqual(await readdir(join(home, "fleetprobe")), ["token"]);
});

test("a file is read however an editor saved it", async (t) => {
  const tokenFile = join(await folder(t), "token");
  await writeFile(tokenFile, "\uFEFFsecret\r\n");
  assert.equal((await resolveToken({ tokenFile })).token, "secret");
});

test("an unusable token or file is an error that gives the fix and not the token", async (t) => {
  const tokenFile = join(await folder(t), "token");
  await writeFile(tokenFile, "");
  await assert.rejects(resolveToken({ tokenFile }), { name: "UserError", message: /Delete it/ });
  await assert.rejects(resolveToken({ tokenFile: join(tokenFile, "below") }), {
    name: "UserError",
    message: /Set FLEETPROBE_TOKEN/,
  });
  await assert.rejects(resolveToken({ token: "two words" }), {
    message: /^(?!.*words).*no spaces/,
  });
});
