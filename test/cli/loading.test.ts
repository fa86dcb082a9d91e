// A command starts quickly because of what it does not load, so that is what is checked.
import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { folderWith, runCli } from "../support/cli.ts";

/** With `NODE_DEBUG=esm`, Node names each module that is imported. */
async function modulesOf(t: TestContext, ...args: string[]) {
  const { stderr } = await runCli(t, args, { env: { NODE_DEBUG: "esm" }, cwd: folderWith(t) });
  const urls = new Set(stderr.match(/(?<=Storing )file:\S+/g));
  const named = (pattern: RegExp) => [...urls].flatMap((url) => pattern.exec(url)?.[1] ?? []);
  return {
    packages: [...new Set(named(/.*\/node_modules\/([^/]+)/))].sort().join(" "),
    ours: named(/^(?!.*\/node_modules\/).*\/dist\/src\/(.*)/),
  };
}

const MAX_MODULES_FOR_HELP = 45;

test("the help loads the commands' descriptions, and none of their code", async (t) => {
  const { packages, ours } = await modulesOf(t, "--help");
  assert.equal(packages, "commander");
  assert.ok(ours.length <= MAX_MODULES_FOR_HELP, `it loads ${ours.join(", ")}`);
  const code = ours.filter((path) => /^cli\/commands\/.*\/(?!(spec|table)\.js)/.test(path));
  assert.deepEqual(code, []);
});

/** Each line is refused, after the command's code has loaded and before it connects anywhere. */
const PACKAGES_BY_LINE = {
  "get nothing": "commander js-yaml pino undici",
  "delete a/b/c": "commander pino undici",
  "check missing.yaml": "commander csv-parse js-yaml pino zod",
  "probe missing.yaml": "commander js-yaml pino piscina zod",
  "loadtest missing.yaml": "commander js-yaml pino undici zod",
  "run missing.yaml": "@hono commander hono js-yaml pino piscina prom-client zod",
};

for (const [line, expected] of Object.entries(PACKAGES_BY_LINE)) {
  const [name, ...operands] = line.split(" ");
  test(`${name} loads only the packages that it uses`, async (t) => {
    assert.equal((await modulesOf(t, name, ...operands)).packages, expected);
  });
}
