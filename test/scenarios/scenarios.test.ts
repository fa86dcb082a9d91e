import assert from "node:assert/strict";
import { basename } from "node:path";
import { describe, test } from "node:test";
import { playsOf } from "../../src/simulation/casting.ts";
import { sortFiles } from "../../src/simulation/files.ts";
import { unmet } from "../../src/simulation/format/expectations.ts";
import { linesOf } from "../../src/simulation/journal.ts";
import { simulate } from "../../src/simulation/world/world.ts";
import { packagePath } from "../../src/support/package.ts";

const { scenarios, manifests } = sortFiles([packagePath("test/scenarios")]);

test("every file here is read as scenarios", () => assert.deepEqual(manifests, []));

for (const file of new Set(scenarios.map(({ origin }) => origin?.file))) {
  describe(basename(file ?? ""), () => {
    const own = scenarios.filter(({ origin }) => origin?.file === file);
    for (const play of own.flatMap((scenario) => playsOf(scenario))) {
      test(play.name, async () => {
        const journal = await simulate(play);
        const problems = unmet(play.expect ?? assert.fail("it expects nothing"), journal);
        if (problems.length > 0) assert.fail([...problems, "", ...linesOf(journal)].join("\n"));
      });
    }
  });
}
