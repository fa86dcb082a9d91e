import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type TestContext, test } from "node:test";
import { pathToFileURL } from "node:url";
import { MAX_FILE_BYTES } from "../../src/spec/limits.ts";
import { loadManifests } from "../../src/spec/load.ts";
import { formatProblem } from "../../src/spec/problems/format.ts";
import { packagePath } from "../../src/support/package.ts";
import { deployment, EXTERNAL, namesOf, podWith, rulesOf } from "./manifests.ts";

function folderWith(t: TestContext, files: Record<string, string | object>): string {
  const folder = mkdtempSync(join(tmpdir(), "manifests-"));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      typeof content === "string" ? content : JSON.stringify(content),
    );
  }
  return folder;
}

const named = (name: string) => podWith({}, {}, name);

test("a folder is read in order, each file once, without hidden entries", async (t) => {
  const folder = folderWith(t, {
    "c.JSON": named("c"),
    "b/pod.yml": podWith({ livenessProbe: { exec: { command: ["true"] } } }, {}, "b"),
    "..data/a.yaml": named("a"),
    ".old.yaml": named("old"),
    "README.md": "{{",
  });
  symlinkSync("..data/a.yaml", join(folder, "a.yaml"));
  symlinkSync("..", join(folder, "b", "loop"));
  symlinkSync("gone", join(folder, "dead-link"));

  const admission = await loadManifests([join(folder, "a.yaml"), folder], EXTERNAL);
  assert.deepEqual([namesOf(admission), admission.problems], [["a", "b", "c"], []]);
  assert.deepEqual(
    admission.pods.map(({ directory }) => directory),
    [undefined, join(folder, "b"), undefined],
  );
});

test("the errors of all files come at once, with file, line and field", async (t) => {
  const folder = folderWith(t, {
    "a.yaml":
      "kind: Service\n---\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n  - name: 7\n",
    "b.json": JSON.stringify(named("web"), null, 2),
    "c.yaml": "a:\n\tb: 1",
    "d.json": "",
  });
  truncateSync(join(folder, "d.json"), MAX_FILE_BYTES + 1);

  const { pods, problems } = await loadManifests([folder, join(folder, "e.yaml")], EXTERNAL);
  assert.deepEqual(pods, []);
  assert.deepEqual(
    problems.map((problem) => formatProblem(problem).replaceAll(`${folder}/`, "")),
    [
      "a.yaml:8: error: spec.containers[0].name: must be text, but is read as a number; put it in quotes",
      "b.json:5: error: metadata.name: pod default/web is already defined at a.yaml:5; rename or remove one",
      "c.yaml:2: error: this line is indented with a tab, which YAML forbids; indent with spaces",
      "d.json: error: a file is limited to 256 MiB; split it",
      "e.yaml: error: no such file or folder; check the path",
    ],
  );
});

test("a file or folder with no pod is a warning", async (t) => {
  const folder = folderWith(t, { "service.yaml": "kind: Service", "docs/README.md": "" });
  const admission = await loadManifests([join(folder, "docs"), folder], EXTERNAL);
  assert.deepEqual(rulesOf(admission), ["warning no-files", "warning no-pods"]);
});

test("a fleet of many slices arrives whole, and replicas share their spec", async (t) => {
  const names = Array.from({ length: 5000 }, (_, n) => `pod-${n}`);
  const items = [...names.map(named), deployment(2)];
  const admission = await loadManifests(
    [folderWith(t, { "a.json": { kind: "List", items } })],
    EXTERNAL,
  );
  assert.deepEqual(namesOf(admission), [...names, "web-0", "web-1"]);
  assert.equal(admission.pods.at(-1)?.spec, admission.pods.at(-2)?.spec);
});

test("stdin and pipes", () => {
  const module = pathToFileURL(packagePath("dist/src/spec/load.js"));
  const script = `import("${module}")
    .then((spec) => spec.loadManifests(process.argv.slice(1), { runtime: "external" }))
    .then(({ pods }) => console.log(pods.map((pod) => pod.name).join()))`;
  const command = '"$0" -e "$1" -- - <(echo "$2")';
  const args = ["-c", command, process.execPath, script, JSON.stringify(named("piped"))];
  const input = JSON.stringify(named("typed"));
  assert.equal(execFileSync("bash", args, { input, encoding: "utf8" }), "typed,piped\n");
});
