import assert from "node:assert/strict";
import { test } from "node:test";
import { OutputForwarder, OutputHead, OutputTail } from "../../src/processes/helper/output.ts";
import type { Output } from "../../src/processes/protocol.ts";

test("a probe's output is not cut within a character", () => {
  const head = new OutputHead();
  head.add("stdout", Buffer.from("€".repeat(4000)));
  assert.equal(head.text(), "€".repeat(3413));
});

test("a container's tail is its last 2048 bytes or 80 lines", () => {
  const tail = new OutputTail();
  tail.add(Buffer.from(`${"a".repeat(5000)}b`));
  assert.equal(tail.text(), `${"a".repeat(2047)}b`);
  tail.add(Buffer.from("line\n".repeat(100)));
  assert.equal(tail.text(), "line\n".repeat(80));
});

test("forwarded output is bounded, and what the owner could not take is counted", () => {
  const taken: Output[] = [];
  let ownerKeepsUp = false;
  const forwarder = new OutputForwarder((output) => ownerKeepsUp && taken.push(output) > 0);

  forwarder.add("stdout", Buffer.alloc(1024));
  ownerKeepsUp = true;
  forwarder.add("stdout", Buffer.alloc(100_000));
  assert.deepEqual(
    taken.map(({ text, droppedBytes }) => [text.length, droppedBytes]),
    [[31 * 1024, 1024]],
  );
});
