import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { loadAll } from "js-yaml";
import { unmet } from "../../src/simulation/format/expectations.ts";
import { parseScenario } from "../../src/simulation/format/scenario.ts";
import { printLines } from "../../src/simulation/journal.ts";
import { simulate } from "../../src/simulation/world/world.ts";

const files = readdirSync(import.meta.dirname).filter((file) => file.endsWith(".yaml"));

for (const file of files) {
  describe(file, () => {
    const documents = loadAll(readFileSync(join(import.meta.dirname, file), "utf8"));
    for (const scenario of documents.flatMap(parseScenario)) {
      test(scenario.name, async () => {
        const journal = await simulate(scenario);
        const problems = unmet(scenario.expect, journal);
        if (problems.length > 0)
          assert.fail(`${problems.join("\n")}\n\n${printLines(journal.lines)}`);
      });
    }
  });
}
