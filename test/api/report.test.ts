import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { parseReport } from "../../src/controller/fleet/parse-report.ts";

const REPORT = { v: 1, type: "started", namespace: "default", pod: "web", container: "app" };

test("unknown fields are dropped, and null or empty ones count as not set", () => {
  const parsed = parseReport({ ...REPORT, extra: 1, address: "", exitCode: null, actionId: "a" });
  assert.deepEqual(JSON.parse(JSON.stringify(parsed)), { report: { ...REPORT, actionId: "a" } });
});

test("an address is an IP address or a host name", () => {
  for (const address of ["10.0.0.1", "fd00::1", "web", "app_web_1", "web.example.com."]) {
    assert.ok("report" in parseReport({ ...REPORT, address }), address);
  }
  for (const address of ["10.0.0.256", "web:80", "[::1]", "a/b", "a\r\nb", "-a", "a..b", 7]) {
    assert.deepEqual(parseReport({ ...REPORT, address }), {
      problem: "address must be an IP address or a host name, with no port or brackets",
      pod: { namespace: "default", name: "web" },
    });
  }
});

test("a problem names every bad field, and the pod only if it is named", () => {
  assert.deepEqual(parseReport({ ...REPORT, v: 2, pod: "a/b", containerId: "x".repeat(513) }), {
    problem:
      "v must be 1; pod must be a Kubernetes name; " +
      "containerId must be a string of at most 512 characters, with no control characters",
  });
  assert.deepEqual(parseReport([]), { problem: "a report must be a JSON object" });
});

test("whatever a field holds, the result is short and has no control characters", () => {
  const field = fc.constantFrom(...Object.keys(REPORT), "actionId", "address", "exitCode");
  const value = fc.oneof(fc.jsonValue(), fc.string({ unit: "binary-ascii", size: "+2" }));
  const property = fc.property(field, value, (name, given) => {
    const parsed = parseReport({ ...REPORT, [name]: given });
    const text = "report" in parsed ? Object.values(parsed.report).join() : parsed.problem;
    assert.match(text, /^\P{Cc}{1,1000}$/u);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
