import assert from "node:assert/strict";
import { test } from "node:test";
import { admitDocument } from "../../src/spec/admit.ts";
import { timingOf } from "../../src/spec/model.ts";
import { formatProblem } from "../../src/spec/problems/format.ts";
import { EXTERNAL, podWith, TCP } from "./manifests.ts";

const admit = (times: object) =>
  admitDocument(podWith({ livenessProbe: { ...TCP, ...times } }), EXTERNAL);

const VALID: [object, number[]][] = [
  [{}, [0, 10_000, 10_000, 1000]],
  [{ periodSeconds: 0, timeoutSeconds: 0 }, [0, 10_000, 10_000, 1000]],
  [{ periodSeconds: 5, failingPeriodSeconds: 2 }, [0, 5000, 2000, 1000]],
  [{ failingPeriodMilliseconds: 250, initialDelaySeconds: 3 }, [3000, 10_000, 250, 1000]],
  [
    { initialDelayMilliseconds: 50, periodMilliseconds: 100, timeoutMilliseconds: 200 },
    [50, 100, 100, 200],
  ],
];

for (const [times, expected] of VALID) {
  test(`${JSON.stringify(times)} is timed, and accepted again as it was stored`, () => {
    const written = structuredClone(times);
    const { pods, problems } = admit(times);
    assert.deepEqual([problems, times], [[], written]);
    const stored = pods[0]?.spec.containers[0]?.livenessProbe ?? assert.fail();
    const { initialDelayMs, periodMs, failingPeriodMs, timeoutMs } = timingOf(stored);
    assert.deepEqual([initialDelayMs, periodMs, failingPeriodMs, timeoutMs], expected);
    assert.deepEqual(admit(JSON.parse(JSON.stringify(stored))), { pods, problems });
  });
}

const INVALID: [object, RegExp][] = [
  [{ periodSeconds: 1, periodMilliseconds: 500 }, /replaces periodSeconds.*remove one/],
  [{ initialDelaySeconds: 0, initialDelayMilliseconds: 5 }, /replaces initialDelaySeconds/],
  [{ timeoutMilliseconds: 199 }, /timeoutMilliseconds: must be a whole number from 200/],
  [{ periodMilliseconds: 99 }, /periodMilliseconds: must be a whole number from 100/],
  [{ failingPeriodSeconds: 11 }, /failingPeriodSeconds: is longer than the period of 10000 ms/],
];

for (const [times, pattern] of INVALID) {
  test(`${JSON.stringify(times)} is refused`, () => {
    const messages = admit(times).problems.map(formatProblem);
    assert.equal(messages.length, 1);
    assert.match(messages.join(), pattern);
  });
}
