import { createHash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import type { Access, ApiEnv } from "./routing.ts";
import { ApiError } from "./status.ts";

const HOW =
  'Send it as "Authorization: Bearer TOKEN" or as the Basic password. ' +
  "It is the server's FLEETPROBE_TOKEN, or else in the server's token file";

const READING_METHODS = ["GET", "HEAD"];

export interface Tokens {
  readonly token: string;
  readonly readOnlyToken?: string;
}

export function requireToken({ token, readOnlyToken }: Tokens): MiddlewareHandler<ApiEnv> {
  const full = digest(token);
  const readOnly = readOnlyToken && digest(readOnlyToken);

  function accessOf(given: Buffer): Access | undefined {
    if (readOnly && timingSafeEqual(given, readOnly)) return "read";
    return timingSafeEqual(given, full) ? "write" : undefined;
  }

  return async (c, next) => {
    const given = tokenIn(c.req.header("authorization") ?? "");
    if (!given) throw new ApiError("Unauthorized", `this path needs the API token. ${HOW}`);
    const access = accessOf(digest(given));
    if (!access) throw new ApiError("Unauthorized", `the API token is wrong. ${HOW}`);
    if (access === "read" && !READING_METHODS.includes(c.req.method)) {
      throw new ApiError("Forbidden", "this token is read-only; a change needs the full token");
    }
    c.set("access", access);
    await next();
  };
}

/** kubectl sends no bearer token over plain HTTP, but it does send the password of a URL. */
function tokenIn(authorization: string): string | undefined {
  const [, scheme, credentials = ""] = /^(bearer|basic) +(\S+)$/i.exec(authorization) ?? [];
  if (scheme?.toLowerCase() !== "basic") return credentials;
  const pair = Buffer.from(credentials, "base64").toString();
  const colon = pair.indexOf(":");
  return colon === -1 ? undefined : pair.slice(colon + 1);
}

/** Digests are all of one length, so comparing them does not give away the token's. */
function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
