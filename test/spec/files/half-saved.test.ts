import assert from "node:assert/strict";
import { it } from "node:test";
import { copyOf, refuseIfCutShort } from "../../../src/spec/files/half-saved.ts";

const FIRST = "kind: Pod\nspec:\n  port: 8080\n  failureThreshold: 30\n";
const TEXT = `${FIRST}---\nkind: TargetList\ntargets:\n  - a:80\n  - b:80\n# the end\n`;

function passes(text: string, before = TEXT, unit: "item" | "line" = "item"): boolean {
  try {
    refuseIfCutShort(text, copyOf(before), unit);
    return true;
  } catch (error) {
    assert.match(String(error), /half-saved/);
    return false;
  }
}

it("a cut passes only where a whole document or item ends", () => {
  const cuts = Array.from({ length: TEXT.indexOf("#") }, (_, end) => TEXT.slice(0, end));
  const lastLines = cuts.filter((cut) => passes(cut)).map((cut) => cut.trim().split("\n").at(-1));
  assert.deepEqual(
    [...new Set(lastLines)],
    ["  failureThreshold: 30", "targets:", "  - a:80", "  - b:80"],
  );
});

it("any other edit passes, as does the same cut with a comment after it", () => {
  assert.ok(passes(TEXT), "the same text");
  assert.ok(passes(TEXT.replace("  port: 8080\n", "")), "a line gone from the middle");
  assert.ok(passes("kind: Pod\nspec:\n  port: 8080\n# end\n"), "the fix that the message names");
  assert.ok(passes("", "# nothing\n"), "a file that never held anything");
});

it("rows may go from the end of a table, but not part of one", () => {
  const table = "address\n10.0.0.1\n10.0.0.25\n";
  assert.ok(passes("address\n10.0.0.1\n", table, "line"), "a whole row");
  assert.ok(!passes("address\n10.0.0.1\n10.0.0.2", table, "line"), "part of a row");
});

it("a cut within a list is refused if more than that list's items went", () => {
  const kept = "containers:\n- args:\n  - a\n";
  assert.ok(passes(kept, `${kept}  - b\n\n  - c: d\n    e: f\n`), "only items");
  assert.ok(!passes(kept, `${kept}  - b\n  startupProbe: {}\n`), "a field after the list");
  assert.ok(!passes(kept, `${kept}  - b\n---\n${FIRST}`), "a document after the list");
});

it("a cut within a line is refused also if the file was edited before it", () => {
  const edited = FIRST.replace("Pod", "Job");
  assert.ok(!passes(edited.slice(0, -2)), "a threshold of 30 that became 3");
  assert.ok(passes(`${edited.slice(0, -2)}\n`), "the fix that the message names");
  assert.ok(passes(edited.trimEnd()), "an editor that writes no last line break");
  assert.ok(passes(edited.replace("30\n", "4")), "the same, with an edit of the last line");
});
