import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { LookUp } from "../../../src/probes/names/other-sources.ts";
import { freeze, httpTarget, newProber, probe, probeOnce, verdictOf } from "../support/probe.ts";
import { HOLD, hasIpv6, OK, type Script, serve, serveDns } from "../support/servers.ts";

interface World {
  hosts?: string;
  resolvConf?: string;
  server?: Script;
  lookUpElsewhere?: LookUp;
}

async function setUp(t: TestContext, answerFor: Parameters<typeof serveDns>[1], world: World = {}) {
  const etcDirectory = mkdtempSync(join(tmpdir(), "fleetprobe-etc-"));
  t.after(() => rmSync(etcDirectory, { recursive: true }));
  writeFileSync(join(etcDirectory, "hosts"), world.hosts ?? "");
  writeFileSync(join(etcDirectory, "resolv.conf"), world.resolvConf ?? "");
  const { dnsServers, asked } = await serveDns(t, answerFor);
  const { port } = await serve(t, world.server ?? { replies: { "*": [OK] } });
  const prober = newProber(t, { dnsServers, etcDirectory, lookUpElsewhere: world.lookUpElsewhere });
  const verdict = async (host: string, timeoutMs?: number) =>
    verdictOf(await probe(prober, httpTarget(port, { host }), timeoutMs));
  return { verdict, asked, prober, port };
}

describe("names", { concurrency: true }, () => {
  test("only a definite 'no such name' is a failure", async (t) => {
    const answers = { "gone.test": "missing", "broken.test": "servfail" } as const;
    const { verdict } = await setUp(
      t,
      (name) => answers[name as keyof typeof answers] ?? "silence",
    );
    assert.equal(await verdict("gone.test"), "failure");
    assert.equal(await verdict("broken.test"), "unknown/resolver");
    assert.equal(await verdict("hung.test", 300), "unknown/resolver");
  });

  test("a name that DNS lacks fails only if the system's other sources lack it too", async (t) => {
    const lookUpElsewhere = async (name: string) => {
      if (name === "broken.local") throw new Error("EAI_AGAIN");
      return name === "printer.local" ? ["127.0.0.1"] : [];
    };
    const { verdict } = await setUp(t, () => "missing", { lookUpElsewhere });
    assert.equal(await verdict("printer.local"), "success");
    assert.equal(await verdict("gone.local"), "failure");
    assert.equal(await verdict("broken.local"), "unknown/resolver");
  });

  test("slow other sources get one name at a time, and hide no dead name", async (t) => {
    const hung: string[] = [];
    let hangs = false;
    const lookUpElsewhere: LookUp = (name) =>
      hangs ? new Promise(() => hung.push(name)) : Promise.resolve([]);
    const answerFor = (name: string) => (name === "app.test" ? "loopback" : "missing");
    const { verdict } = await setUp(t, answerFor, { lookUpElsewhere });
    assert.equal(await verdict("gone.local"), "failure");

    hangs = true;
    const slow = await Promise.all([verdict("a.local", 1200), verdict("b.local", 1200)]);
    assert.deepEqual(slow, ["unknown/resolver", "unknown/resolver"]);
    assert.equal(await verdict("app.test"), "success");
    assert.equal(await verdict("gone.local"), "failure");
    assert.equal(hung.length, 1);
  });

  test("slow names hold up no other, and probes of one name share a lookup", async (t) => {
    const { verdict, asked } = await setUp(t, (name) =>
      name === "app.test" ? "loopback" : "silence",
    );
    let slowEnded = 0;
    const slow = Array.from({ length: 20 }, (_, n) =>
      verdict(`slow${n}.test`, 2000).then(() => slowEnded++),
    );
    const quick = await Promise.all([1, 2, 3].map(() => verdict("app.test")));
    assert.deepEqual([quick, slowEnded], [["success", "success", "success"], 0]);
    assert.equal(asked.filter((name) => name === "app.test").length, 1);
    await Promise.all(slow);
  });

  for (const [later, expected] of [
    ["silence", "success"],
    ["servfail", "success"],
    ["missing", "failure"],
  ] as const) {
    test(`a known name that later meets ${later} is a ${expected}`, async (t) => {
      let healthy = true;
      const { verdict, asked } = await setUp(t, () => (healthy ? "loopback" : later));
      assert.equal(await verdict("app.test"), "success");
      healthy = false;
      await sleep(1100);
      assert.equal(await verdict("app.test", later === "silence" ? 5000 : 60_000), expected);
      assert.ok(asked.length > 1);
    });
  }

  test("a timeout is unknown if resolving took over a tenth of it", async (t) => {
    const server = { onConnect: [HOLD] };
    const { prober, port } = await setUp(t, () => sleep(200, "loopback"), { server });
    // After a stall it tries again under another name, since the first is cached by then.
    let verdict = "unknown/stall";
    for (let tries = 0; verdict === "unknown/stall" && tries < 20; tries++) {
      const target = httpTarget(port, { host: `app-${tries}.test` });
      verdict = verdictOf(await probeOnce(prober, target, 1000));
    }
    assert.equal(verdict, "unknown/resolver");
  });

  test("search domains are tried in order, unless the name ends in a dot", async (t) => {
    const resolvConf = "search a.test b.test # two\noptions ndots:2\n";
    const answerFor = (name: string) => (name === "db.shop.b.test" ? "loopback" : "missing");
    const { verdict, asked } = await setUp(t, answerFor, { resolvConf });
    assert.equal(await verdict("db.shop"), "success");
    assert.equal(await verdict("db.shop."), "failure");
    assert.deepEqual(asked, ["db.shop.a.test", "db.shop.b.test", "db.shop"]);
  });

  test("the hosts file and localhost need no DNS", async (t) => {
    const hosts = "# ours\r\n::1 db\r\n127.0.0.1\tother DB # both\r\n";
    const { verdict, asked } = await setUp(t, () => "missing", { hosts });
    for (const name of ["db", "Other.", "localhost", "app.localhost"]) {
      assert.equal(await verdict(name), "success", name);
    }
    assert.deepEqual(asked, []);
  });

  test("a name passes on any of its addresses", { skip: !hasIpv6 && "no IPv6" }, async (t) => {
    const server = { listen: "::1", replies: { "*": [OK] } };
    const { verdict } = await setUp(t, () => "missing", { server });
    assert.equal(await verdict("localhost"), "success");
  });

  test("a name fails if all its addresses refuse", async (t) => {
    const { verdict } = await setUp(t, () => "missing", { server: { closed: true } });
    assert.equal(await verdict("localhost"), "failure");
  });
});

test("a lookup that was slow because we stood still is a stall", async (t) => {
  const { port } = await serve(t, { onConnect: [HOLD] });
  const seen = probeOnce(newProber(t), httpTarget(port, { host: "localhost" }), 300);
  freeze(290);
  assert.equal(verdictOf(await seen), "unknown/stall");
});
