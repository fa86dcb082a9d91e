import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { type TestContext, test } from "node:test";
import { Secrets } from "../../../src/probes/options/secrets.ts";
import { folderWith } from "../../support/cli.ts";
import { eventually } from "../../support/eventually.ts";
import { listen, OK, serve } from "../support/servers.ts";
import { runner } from "../support/written.ts";

const SECRET = "hunter2";

async function setUp(t: TestContext) {
  const outside = folderWith(t, { private: SECRET, "allowed-not": SECRET });
  const folder = `${outside}/allowed`;
  mkdirSync(folder);
  writeFileSync(`${folder}/token`, `${SECRET}\r\n`);

  const received: unknown[] = [];
  const server = createServer(({ headers }, response) => {
    received.push(headers.authorization);
    response.end();
  });
  const port = await listen(t, server);
  const run = runner(t, { secretFiles: [folder], secretVariables: ["PROBE_TEST_*"] });
  const send = (valueFrom: object, rest: object = {}) =>
    run({ httpGet: { port, httpHeaders: [{ name: "Authorization", valueFrom }], ...rest } });
  return { outside, folder, received, send, token: { file: `${folder}/token` } };
}

test("a header takes its value from a file or a variable", async (t) => {
  const { send, received, token } = await setUp(t);
  process.env.PROBE_TEST_TOKEN = "from-env";
  t.after(() => delete process.env.PROBE_TEST_TOKEN);
  assert.equal(await send({ ...token, prefix: "Bearer " }), "success");
  assert.equal(await send({ env: "PROBE_TEST_TOKEN" }), "success");
  assert.deepEqual(received, [`Bearer ${SECRET}`, "from-env"]);
});

test("a secret that is rotated as Kubernetes does it is picked up", async (t) => {
  const { send, received, folder } = await setUp(t);
  symlinkSync("..data/key", `${folder}/key`);
  for (const version of ["one", "two"]) {
    mkdirSync(`${folder}/${version}`);
    writeFileSync(`${folder}/${version}/key`, version);
    symlinkSync(version, `${folder}/..new`);
    renameSync(`${folder}/..new`, `${folder}/..data`);
    await eventually("the new secret", () =>
      send({ file: `${folder}/key` }).then(() => received.at(-1) === version),
    );
  }
});

test("a secret that cannot be had is unknown, and nothing is sent", async (t) => {
  const { send, received, folder, outside } = await setUp(t);
  symlinkSync(`${outside}/private`, `${folder}/link`);
  symlinkSync(outside, `${folder}/up`);
  writeFileSync(`${folder}/empty`, "\n");
  writeFileSync(`${folder}/lines`, `${SECRET}\nmore`);
  writeFileSync(`${folder}/huge`, Buffer.alloc(1024 * 1024 + 1, "a"));
  execFileSync("mkfifo", [`${folder}/pipe`]);

  const cases: [object, RegExp][] = [
    [{ file: `${outside}/private` }, /not allowed; .*--allow-secret-files/],
    [{ file: `${outside}/allowed-not` }, /not allowed/],
    [{ file: `${folder}/../private` }, /not allowed/],
    [{ file: `${folder}/link` }, /is a link out of/],
    [{ file: `${folder}/up/private` }, /is a link out of/],
    [{ file: `${folder}/none` }, /missing or empty/],
    [{ file: `${folder}/empty` }, /missing or empty/],
    [{ file: `${folder}/lines` }, /a character that HTTP does not allow/],
    [{ file: `${folder}/huge` }, /at most 1 MiB/],
    [{ file: `${folder}/pipe` }, /ordinary file/],
    [{ env: "PATH" }, /not allowed; .*--allow-secret-env/],
    [{ env: "PROBE_TEST_NONE" }, /missing or empty/],
  ];
  for (const [source, expected] of cases) {
    const seen = await send(source);
    assert.match(seen, /^unknown\/setup/);
    assert.match(seen, expected);
    assert.ok(!seen.includes(SECRET));
  }
  assert.deepEqual(received, []);
});

test("fleetprobe's own variables are refused even if a prefix covers them", async () => {
  const secrets = new Secrets({ secretVariables: ["F*"] });
  await assert.rejects(secrets.read({ env: "FLEETPROBE_EXAMPLE" }), /fleetprobe's own/);
});

test("a secret that the server echoes reaches no message", async (t) => {
  const { send, token } = await setUp(t);
  const replies = {
    "/body": [`HTTP/1.1 300 X\r\n\r\n${SECRET}`],
    "/away": [`HTTP/1.1 302 X\r\nLocation: http://localhost:{port}/${SECRET}\r\n\r\n${SECRET}`],
    "/here": [`HTTP/1.1 302 X\r\nLocation: /${SECRET}\r\n\r\n`],
    "/json": [`HTTP/1.1 200 X\r\n\r\n{"status":"${SECRET}"}`],
    "*": [`${SECRET}\r\n`],
  };
  const { port } = await serve(t, { replies });
  for (const keepAlive of [false, true]) {
    for (const path of ["/body", "/away", "/here", "/json", "/raw"]) {
      const bodyChecks = path === "/json" ? [{ jsonPointer: "/status", equals: "UP" }] : undefined;
      const seen = await send(token, { port, path, keepAlive, bodyChecks });
      assert.match(seen, /^(warning|failure): /);
      assert.ok(!seen.includes(SECRET), seen);
    }
  }
});

test("a secret does not follow a redirect to another port", async (t) => {
  const { send, token } = await setUp(t);
  const other = await serve(t, { replies: { "*": [OK] } });
  const redirect = `HTTP/1.1 307 X\r\nLocation: http://127.0.0.1:${other.port}/\r\n\r\n`;
  const { port } = await serve(t, { replies: { "*": [redirect] } });
  assert.match(await send(token, { port }), /^warning: Probe terminated redirects/);
  assert.deepEqual(other.requests, []);
});
