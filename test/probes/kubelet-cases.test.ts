// Each line of kubelet-cases.jsonl is a server's behaviour and what kubelet 1.34 made of it.
// `expect` marks a deliberate departure.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { targetOf } from "../../src/probes/target.ts";
import { packagePath } from "../../src/support/package.ts";
import { newProber, probe } from "./support/probe.ts";
import { hasIpv6, type Script, serve } from "./support/servers.ts";

interface Case extends Script {
  name: string;
  probe: object;
  container?: object;
  kubelet: { result: string; requests?: string[][] };
  expect?: string;
}

const cases: Case[] = readFileSync(packagePath("test/probes/kubelet-cases.jsonl"), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** Neither the order of headers nor the case of their names means anything. */
function normalized(requests: string[][]): string[][] {
  return requests.map(([requestLine = "", ...headers]) => [
    requestLine,
    ...headers.map((line) => line.replace(/^[^:]+/, (name) => name.toLowerCase())).sort(),
  ]);
}

test("verdicts and requests match the kubelet's", { concurrency: true }, async (suite) => {
  const prober = newProber(suite);
  const runs = cases.map((wire) => {
    const skip = wire.listen === "::1" && !hasIpv6 && "this host has no IPv6";
    return suite.test(wire.name, { skip }, async (t) => {
      const { port, requests } = await serve(t, wire);
      const aimed = JSON.parse(JSON.stringify(wire).replaceAll('"{port}"', String(port)));
      if (aimed.probe.httpGet) aimed.probe.httpGet.path ??= "/";
      const container = { name: "app", ...aimed.container };
      const target = targetOf(aimed.probe, { container, address: "127.0.0.1", directory: "." });
      const expected = wire.expect ?? wire.kubelet.result;
      if (target.handler === "none") return assert.equal(expected, "unknown");

      const seen = await probe(prober, target, expected === "failure" ? 1000 : 10_000);
      assert.equal(seen.outcome, expected, seen.message);
      assert.equal(seen.message === "", expected === "success");
      if (wire.kubelet.requests) {
        assert.deepEqual(normalized(requests), normalized(wire.kubelet.requests));
      }
    });
  });
  await Promise.all(runs);
});
