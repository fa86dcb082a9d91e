import assert from "node:assert/strict";
import { test } from "node:test";
import { parseFieldSelector, parseLabelSelector } from "../../src/api/collections/selectors.ts";

const LABELS = { app: "web", "example.com/tier": "front", size: "5", blank: "" };

test("label selectors follow Kubernetes", () => {
  const matching = [
    ...["", "app", "!db", "! db", "app=web", "app == web", "app!=db", "db!=x", "blank="],
    ...["app in (db, web)", "app notin (db)", "db notin (x)", "size>4", "size < 6"],
    ...["app in (web,db),example.com/tier=front, !db", "!constructor"],
  ];
  const others = ["db", "!app", "db=", "app!=web", "app in (db)", "app>1", "blank<1", "app,db"];
  for (const selector of matching) assert.ok(parseLabelSelector(selector)(LABELS), selector);
  for (const selector of others) assert.ok(!parseLabelSelector(selector)(LABELS), selector);
});

test("a label selector that cannot be read is refused, not taken to match everything", () => {
  const bad = ["=web", "app in web", "app in (a", "a)", "a,,b", ",", "a,", "a b", "a=b=c", "!a=b"];
  for (const selector of [...bad, "a in (b) c", `${"a,".repeat(50)}a`]) {
    assert.throws(() => parseLabelSelector(selector), { reason: "BadRequest" }, selector);
  }
});

test("field selectors compare known fields, and take a missing one for empty", () => {
  const fields = { node: (item: { node?: string }) => item.node };
  assert.ok(parseFieldSelector("node=", fields).matches({}));
  assert.ok(parseFieldSelector("node==a,node!=b", fields).matches({ node: "a" }));
  assert.ok(!parseFieldSelector("node!=a", fields).matches({ node: "a" }));
  assert.equal(parseFieldSelector("node!=b,node=a", fields).required("node"), "a");
  for (const selector of ["node", "other=a", "constructor=a"]) {
    assert.throws(() => parseFieldSelector(selector, fields), /FIELD is one of node/);
  }
});
