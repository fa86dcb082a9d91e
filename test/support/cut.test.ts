import assert from "node:assert/strict";
import { test } from "node:test";
import { failure } from "../../src/probes/observation.ts";
import { clip } from "../../src/reducer/messages.ts";
import { truncate } from "../../src/support/text.ts";

const CUTTERS: Record<string, (text: string) => string> = {
  "a probe's message": (text) => failure(text).message,
  "the output in an action": clip,
  "a recent result": (text) => truncate(text, 512),
};

for (const [what, cut] of Object.entries(CUTTERS)) {
  test(`${what} is never cut in the middle of a character`, () => {
    for (const lead of ["", "x"]) {
      const text = lead + "🔥".repeat(2000);
      assert.match(cut(text), /^x?(🔥){200,512}(…|\.\.\.)$/u);
    }
  });
}
