import type { PodRef } from "../../spec/model.ts";
import { type ApiContext, FLEETPROBE_PATH } from "./routing.ts";
import { ApiError } from "./status.ts";

export function podInPath(c: ApiContext): PodRef {
  return { namespace: c.req.param("namespace") ?? "", name: c.req.param("name") ?? "" };
}

export function wholeNumberParameter(c: ApiContext, name: string): number | undefined {
  const text = c.req.query(name);
  if (!text) return undefined;
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new ApiError("BadRequest", `${name} must be a whole number from 0 to 999999999`);
}

/** A value that we do not know is refused: whoever sent it did not mean to write. */
export function isDryRun(c: ApiContext, inBody: readonly string[] = []): boolean {
  const values = [...(c.req.queries("dryRun") ?? []), ...inBody];
  if (values.every((value) => value === "All")) return values.length > 0;
  throw new ApiError("BadRequest", 'dryRun must be "All"; nothing was changed');
}

/** A client that asked for a watch would take a plain answer for a broken one, and retry for ever. */
export function refuseWatch(c: ApiContext): void {
  const watch = c.req.query("watch");
  if (watch === undefined || /^(false|0)$/i.test(watch)) return;
  throw new ApiError(
    "MethodNotAllowed",
    `watch is not supported; follow ${FLEETPROBE_PATH}/actions or ${FLEETPROBE_PATH}/events instead`,
  );
}
