// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is Compose's syntax
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { parseEnvFile } from "../../../src/spec/compose/env-file.ts";
import { BadInterpolation, interpolate } from "../../../src/spec/compose/interpolate.ts";

const VARIABLES = new Map(Object.entries({ SET: "x", EMPTY: "", DOLLAR: "$SET" }));

function parse(text: string) {
  const warned: number[] = [];
  const found = parseEnvFile(text, VARIABLES, (line) => warned.push(line));
  return { values: Object.fromEntries(found.map(({ name, value }) => [name, value])), warned };
}

test("every form of interpolation", () => {
  const cases: [string, string, ...string[]][] = [
    ["$SET ${SET}y $DOLLAR", "x xy $SET"],
    ["$$SET $${SET} $$$SET $(cat) $1 a$", "$SET ${SET} $x $(cat) $1 a$"],
    ["${EMPTY:-d} ${EMPTY-d} ${NO-d} ${SET:-d}", "d  d x"],
    ["${EMPTY:+r} ${EMPTY+r} ${NO+r} ${SET:+r}", " r  r"],
    ["${NO:-${NOR:-$SET}}} ${SET:-$NO}", "x} x"],
    ['${NO:-{"a":1}}', '{"a":1}'],
    ["${SET:?why} ${EMPTY?why}", "x "],
    ["$NO${NO}${EMPTY:?why}${NOR:-$NEITHER}", "", "NO", "EMPTY", "NEITHER"],
  ];
  for (const [written, text, ...unset] of cases) {
    assert.deepEqual(interpolate(written, VARIABLES), { text, unset }, written);
  }
  for (const bad of ["${", "${}", "${A B}", "${A:-b", "${A/b/c}", "${A:-".repeat(5000)]) {
    assert.throws(() => interpolate(bad, VARIABLES), BadInterpolation);
  }
});

test("every form of a line of .env", () => {
  const text = [
    "# comment",
    "export A = one two # comment",
    "B=a#b",
    "C='$A \\' # \\n' # comment",
    'D="$A\\t\\"\\$A\\\\"',
    'E="first',
    'second"',
    "F: yaml",
    "G=",
    "H= # comment",
    "FROM_THE_SHELL",
    "not a line",
    "SET=mine",
    "I=$SET",
    "J='never closed",
  ].join("\n");
  assert.deepEqual(parse(text), {
    values: {
      A: "one two",
      B: "a#b",
      C: "$A ' # \\n",
      D: 'one two\t"$A\\',
      E: "first\nsecond",
      F: "yaml",
      G: "",
      H: "",
      SET: "mine",
      I: "x",
    },
    warned: [12, 15],
  });
});

test("variables that double with every line are stopped", () => {
  const { values, warned } = parse(`A=a\n${"A=$A$A\n".repeat(100)}`);
  assert.ok(values.A.length <= 2 ** 21 && warned.length > 0, "it grew without a bound");
});

test("any text is read or refused, and doubling each $ keeps it as it is", () => {
  const pieces = fc.constantFrom("$", "${", "}", "{", ":-", "+", "SET", "A=", "'", '"', "\\", "\n");
  const property = fc.property(fc.string({ unit: pieces, maxLength: 30 }), (text) => {
    parse(text);
    assert.equal(interpolate(text.split("$").join("$$"), VARIABLES).text, text);
  });
  fc.assert(property, { seed: 8, numRuns: 2000 });
});
