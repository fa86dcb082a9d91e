import assert from "node:assert/strict";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { it, type TestContext } from "node:test";
import fc from "fast-check";
import { load } from "js-yaml";
import { documentText, ListPrinter } from "../../src/cli/formats/documents.ts";
import { printProbe } from "../../src/cli/formats/probe-description.ts";
import { Outlet } from "../../src/cli/terminal/outlet.ts";
import { plainText } from "../../src/cli/terminal/plain-text.ts";
import { Printer, styled } from "../../src/cli/terminal/printer.ts";
import type { ProbeStatus, RecentResult } from "../../src/status/probe-types.ts";
import { folderWith } from "../support/cli.ts";

const CONTROL = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/u;
const PIECES = [
  "\x1b",
  "[",
  "31",
  "m",
  "\r",
  "\n",
  "\t",
  "\x9b",
  "\x7f",
  "\u202e",
  "\\",
  '"',
  ": ",
  "é",
  "no",
  " ",
];
const nasty = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((all) => all.join(""));
const RUNS = { seed: 6, numRuns: 300 };

async function printed(t: TestContext, print: (outlet: Outlet) => void, isTerminal = false) {
  const file = join(folderWith(t), "out");
  const fd = openSync(file, "w");
  const outlet = new Outlet(fd, isTerminal);
  print(outlet);
  await outlet.drained();
  closeSync(fd);
  return readFileSync(file, "utf8");
}

it("JSON and YAML keep any text, and hold nothing that a terminal obeys", () => {
  const property = fc.property(nasty, nasty, (key, value) => {
    const object = { [key]: [value] };
    const [json, yaml] = [documentText(object, "json"), documentText(object, "yaml")];
    assert.doesNotMatch(json + yaml, CONTROL);
    assert.deepEqual([JSON.parse(json), load(yaml)], [object, object]);
  });
  fc.assert(property, RUNS);
});

it("a list that is printed in pieces is the same as one printed whole", async (t) => {
  for (const format of ["json", "yaml"] as const) {
    for (const pages of [[], [[]], [[{ a: "x\n\n" }], [], [{ b: [1] }, { c: {} }]]]) {
      const output = await printed(t, (outlet) => {
        const list = new ListPrinter(outlet, format);
        for (const page of pages) list.add(page);
        list.end();
      });
      assert.deepEqual(load(output), { apiVersion: "v1", kind: "List", items: pages.flat() });
    }
  }
});

it("logs lose their colours and controls, wherever the chunks are cut", async () => {
  const plain = (chunks: string[]) => text(plainText(Readable.from(chunks)));
  assert.equal(await plain(["\x1b[1;3", "1mred\x1b[0m\tx\r", "\n\x1b[2J"]), "red\tx\n\ufffd[2J");

  const property = fc.asyncProperty(fc.array(nasty, { maxLength: 4 }), async (chunks) => {
    const output = await plain(chunks);
    assert.doesNotMatch(output, CONTROL);
    assert.equal(output, await plain([chunks.join("")]));
  });
  await fc.assert(property, RUNS);
});

it("colour is for a terminal, unless NO_COLOR is set", async (t) => {
  const before = process.env;
  t.after(() => void Object.assign(process, { env: before }));
  const draw = (isTerminal: boolean, env: NodeJS.ProcessEnv) => {
    process.env = { ...before, TERM: "xterm", NO_COLOR: "", ...env };
    return printed(t, (outlet) => new Printer(outlet).line(styled("a\x1b", "red")), isTerminal);
  };
  assert.equal(await draw(true, {}), "\x1b[31ma\ufffd\x1b[0m\n");
  assert.equal(await draw(true, { NO_COLOR: "1" }), "a\ufffd\n");
  assert.equal(await draw(false, {}), "a\ufffd\n");
});

it("a probe's results fold where they are alike, and show which failure counted", async (t) => {
  const at = new Date(2030, 0, 1, 12).toISOString();
  const pass: RecentResult = { at, result: "success", durationMs: 2.04, output: "", instance: 1 };
  const fail = {
    ...pass,
    result: "failure",
    durationMs: 999.7,
    output: "no\nway",
    threshold: 2,
  } as const;
  const probe: ProbeStatus = {
    container: "app",
    probe: "liveness",
    state: "running",
    settings: {
      handler: "tcpSocket",
      target: "tcp 10.2.7.9:80",
      initialDelayMs: 0,
      periodMs: 10_000,
      failingPeriodMs: 500,
      timeoutMs: 1000,
      successThreshold: 1,
      failureThreshold: 2,
    },
    streak: { failures: 1, successes: 0 },
    nextRunAt: new Date(Date.parse(at) + 400).toISOString(),
    recent: [
      pass,
      pass,
      { ...fail, failures: 1, standing: "below-threshold" },
      { ...fail, failures: 2, standing: "threshold-reached" },
      { ...fail, failures: 1, standing: "below-threshold", instance: 2 },
    ],
    stale: false,
  };
  const output = await printed(t, (outlet) =>
    printProbe(new Printer(outlet), probe, 3, Date.parse(at)),
  );
  assert.deepEqual(output.split("\n"), [
    "Liveness probe:  tcp 10.2.7.9:80",
    "  Settings:  delay 0s, period 10s (0.5s while failing), timeout 1s, failure threshold 2, success threshold 1",
    "  Streak:    1 of 2 failures in a row",
    "  Next run:  in 1s",
    "  TIME      RESULT                TOOK  OUTPUT",
    "  12:00:00  success (x2)          2ms",
    "  12:00:00  failure 1/2           1s    no way",
    "  12:00:00  failure 2/2, counted  1s    no way",
    "            (restarted)",
    "  12:00:00  failure 1/2           1s    no way",
    "            (restarted)",
    "",
  ]);
});
