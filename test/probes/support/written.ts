// Probes as a manifest writes them, so that a test covers the way from the file to the wire.
import assert from "node:assert/strict";
import type { TestContext } from "node:test";
import type { ProbeAccess } from "../../../src/probes/access.ts";
import { targetOf } from "../../../src/probes/target.ts";
import { admitDocument } from "../../../src/spec/admit.ts";
import { EXTERNAL, podWith } from "../../spec/manifests.ts";
import { newProber, probe, verdictOf } from "./probe.ts";

/** Gives the verdict and, after a colon, any message. */
export type RunProbe = (handlers: object, timeoutMs?: number) => Promise<string>;

export function runner(t: TestContext, access?: ProbeAccess, maxKeptConnections = 100): RunProbe {
  const prober = newProber(t, { access, maxKeptConnections });
  return async (livenessProbe, timeoutMs) => {
    const { pods, problems } = admitDocument(podWith({ livenessProbe }), EXTERNAL);
    assert.deepEqual(problems, []);
    const container = pods[0]?.spec.containers[0];
    assert.ok(container?.livenessProbe);
    const context = { container, address: "127.0.0.1", directory: undefined };
    const target = targetOf(container.livenessProbe, context);
    assert.ok(target.handler !== "none");

    const seen = await probe(prober, JSON.parse(JSON.stringify(target)), timeoutMs);
    return seen.message ? `${verdictOf(seen)}: ${seen.message}` : verdictOf(seen);
  };
}
