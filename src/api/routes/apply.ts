import type { ApplyResult, Fleet } from "../../controller/fleet.ts";
import type { AdmissionContext } from "../../spec/admission.ts";
import type { PodDefinition } from "../../spec/model.ts";
import type { BatchAdmitter } from "../apply/admitter.ts";
import { MANIFEST_TYPES, readBody } from "../http/body.ts";
import { isDryRun } from "../http/query.ts";
import { type ApiContext, FLEETPROBE_PATH, type Route } from "../http/routing.ts";
import { ApiError, describeCause } from "../http/status.ts";

const MAX_BODY_BYTES = 64 * 1024 * 1024;
/** Each call holds its body in memory until its turn comes. */
const MAX_CALLS_AT_ONCE = 8;

export function applyRoutes(
  fleet: Fleet,
  context: AdmissionContext,
  admitter: BatchAdmitter,
): Route[] {
  let calls = 0;

  async function apply(c: ApiContext): Promise<Response> {
    const dryRun = isDryRun(c);
    const body = await readBody(c, MANIFEST_TYPES, MAX_BODY_BYTES);
    const namespace = c.req.query("namespace") || undefined;
    const { pods, warnings } = await admitter.admit({ body, context, namespace });
    const outcome = dryRun ? { dryRun } : tally(pods, await fleet.apply(pods, "apply"));
    return c.json({ pods: pods.length, ...outcome, warnings: warnings.map(describeCause) });
  }

  async function applyIfRoom(c: ApiContext): Promise<Response> {
    if (calls >= MAX_CALLS_AT_ONCE) {
      throw new ApiError("TooManyRequests", `${calls} applies are under way; try again shortly`);
    }
    calls++;
    try {
      return await apply(c);
    } finally {
      calls--;
    }
  }

  return [{ method: "POST", path: `${FLEETPROBE_PATH}/apply`, handle: applyIfRoom }];
}

function tally(pods: readonly PodDefinition[], results: readonly ApplyResult[]) {
  const count = (outcome: ApplyResult["outcome"]) =>
    results.filter((result) => result.outcome === outcome).length;
  const refused = pods.flatMap(({ namespace, name }, index) => {
    const result = results[index];
    return result?.outcome === "refused" ? [{ namespace, name, message: result.message }] : [];
  });
  return {
    created: count("created"),
    updated: count("updated"),
    unchanged: count("unchanged"),
    refused,
  };
}
