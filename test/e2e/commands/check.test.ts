import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { folderWith, runCli } from "../../support/cli.ts";

const COMPOSE = `
services:
  web:
    image: web
    healthcheck: { test: [CMD, ping], interval: 10s, timeout: 2s, retries: $TRIES_OF_TEST }
`;
const FILES = {
  "compose.yaml": COMPOSE,
  ".env": "TRIES_OF_TEST=1",
  "other.env": "TRIES_OF_TEST=3",
  "a,b.yaml": "kind: Pod\nmetadata: { name: 100% }\nspec: { containers: [{ name: a }] }",
};

describe("fleetprobe check", { concurrency: true }, () => {
  test("explains and warns, and fails on a warning only if strict", async (t) => {
    const cwd = folderWith(t, FILES);
    const run = (...flags: string[]) => runCli(t, ["check", "compose.yaml", ...flags], { cwd });
    const [plain, ...strict] = await Promise.all([
      run(),
      run("--strict"),
      run("--strict", "--ignore", "unknown-port,threshold-of-one"),
      run("--strict", "--env-file", "other.env"),
    ]);
    assert.match(plain.stdout, /A hang is noticed in 2s to 12s/);
    assert.match(plain.stdout, /^compose.yaml:5: warning threshold-of-one$/m);
    assert.deepEqual(
      [plain, ...strict].map(({ code }) => code),
      [0, 1, 0, 0],
    );
  });

  test("prints one JSON object, also for a file that is missing", async (t) => {
    const args = ["check", "-", "gone.yaml", "-o", "json"];
    const { code, stdout } = await runCli(t, args, { stdin: COMPOSE, cwd: folderWith(t, FILES) });
    const { probes, findings } = JSON.parse(stdout);
    assert.deepEqual([code, probes[0].workload, probes[0].handler], [2, "web", "exec"]);
    assert.ok(
      findings.some(({ file }: { file: string }) => file === "gone.yaml"),
      stdout,
    );
  });

  test("annotates for GitHub, and fails on an error", async (t) => {
    const args = ["check", "a,b.yaml", "-o", "github"];
    const { code, stdout } = await runCli(t, args, { cwd: folderWith(t, FILES) });
    assert.match(
      stdout,
      /^::error file=a%2Cb.yaml,line=2,title=fleetprobe invalid-field::.*100%25/,
    );
    assert.equal(code, 1);
  });
});
