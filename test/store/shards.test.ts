import assert from "node:assert/strict";
import { test } from "node:test";
import { SHARDS, shardOf } from "../../src/store/shards.ts";

test("pods are looked for in the shards where stored format 1 has them", () => {
  const keys = ["default/web", "default/web-1", "kube-system/coredns-5d78c9869d-x7k2p", "a/b"];
  assert.deepEqual(keys.map(shardOf), [45, 18, 20, 15]);
  assert.equal(SHARDS, 64);
});
