import assert from "node:assert/strict";
import { test } from "node:test";
import { BENCH_MS, Trust } from "../../../src/cluster/queue/trust.ts";

const PASS = { passes: 1, failures: 0 };

function benchedAt(trust: Trust, nowMs: number, live = ["a", "b"]): string[] {
  return trust.review(live, nowMs).map(({ worker }) => worker);
}

function contradict(trust: Trust, worker: string, times: number): void {
  trust.reported(worker, { passes: 100 - times, failures: times }, 0);
  for (let count = 0; count < times; count++) trust.contradicted(worker);
}

function abstainFor(trust: Trust, worker: string, durationMs: number): void {
  for (let nowMs = 0; nowMs <= durationMs; nowMs += 1000) trust.abstained(worker, nowMs);
}

test("a worker that is contradicted far more than the others is benched for a while", () => {
  const trust = new Trust();
  contradict(trust, "a", 40);
  contradict(trust, "b", 2);
  assert.deepEqual(benchedAt(trust, 0), ["a"]);
  assert.ok(trust.isBenched("a", BENCH_MS - 1));
  assert.ok(!trust.isBenched("a", BENCH_MS));
});

test("flaky targets, which contradict all alike, bench nobody", () => {
  const trust = new Trust();
  contradict(trust, "a", 40);
  contradict(trust, "b", 30);
  assert.deepEqual(benchedAt(trust, 0), []);
});

test("a worker that can never give a second opinion is benched, so that failures stand", () => {
  const trust = new Trust();
  trust.reported("b", PASS, 60_000);
  abstainFor(trust, "a", 9000);
  assert.deepEqual(benchedAt(trust, 60_000), []);
  abstainFor(trust, "a", 10_000);
  assert.deepEqual(benchedAt(trust, 60_000, ["a"]), [], "the last worker stays");
  assert.deepEqual(benchedAt(trust, 60_000), ["a"]);
});

test("but not in favour of one that has seen only failures since", () => {
  const trust = new Trust();
  trust.reported("b", PASS, 500);
  abstainFor(trust, "a", 30_000);
  trust.reported("b", { passes: 0, failures: 1000 }, 30_000);
  assert.deepEqual(benchedAt(trust, 30_000), []);
});

test("abstentions are forgotten with a real result, or an outage of Redis", () => {
  const excuses = [
    (trust: Trust) => trust.reported("a", PASS, 10_000),
    (trust: Trust) => trust.excuseAbstentions(),
  ];
  for (const excuse of excuses) {
    const trust = new Trust();
    trust.reported("b", PASS, 10_000);
    abstainFor(trust, "a", 10_000);
    excuse(trust);
    assert.deepEqual(benchedAt(trust, 10_000), []);
  }
});
