import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { Fleet } from "../../controller/fleet.ts";
import { dnsLabel } from "../../spec/kubernetes/values.ts";
import { JSON_TYPES, jsonOf, readBody, reasonSchema, validated } from "../http/body.ts";
import { isDryRun, podInPath } from "../http/query.ts";
import { type ApiContext, POD_PATH, type Route } from "../http/routing.ts";
import { ApiError } from "../http/status.ts";
import { existingPod, requestOfPod } from "../pod-access.ts";

/** Strict, because a misspelt `container` would restart all of them. */
const restartSchema = z.strictObject({
  container: dnsLabel("container name").optional(),
  reason: reasonSchema.optional(),
});

export function restartRoutes(fleet: Fleet): Route[] {
  async function restart(c: ApiContext): Promise<Response> {
    const ref = podInPath(c);
    const dryRun = isDryRun(c);
    if (Object.keys(c.req.query()).some((name) => name !== "dryRun")) {
      throw new ApiError("BadRequest", "container and reason go in a JSON body, not in the query");
    }
    const body = jsonOf(await readBody(c, JSON_TYPES)) ?? {};
    const fields = validated("Restart", restartSchema, body);
    if (dryRun) return c.json(await existingPod(fleet, ref));
    return c.json(await requestOfPod(fleet, ref, { type: "restart", id: randomUUID(), ...fields }));
  }

  return [{ method: "POST", path: `${POD_PATH}/restart`, handle: restart }];
}
