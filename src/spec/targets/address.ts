import { isIP } from "node:net";
import { UserError } from "../../support/errors.ts";
import { isHost } from "../host.ts";
import { quote } from "../kubernetes/fields.ts";
import type { Endpoint } from "./model.ts";

const MAX_PORT = 65_535;
const MAX_ADDRESS_CHARACTERS = 4096;

const HOST_AND_PORT = /^(?:\[([^\]]*)\]|([^:]*))(?::([^:]*))?$/;

export function isUrl(text: string): boolean {
  return /^[a-z][a-z\d+.-]*:\/\//i.test(text);
}

/** Takes `HOST`, `HOST:PORT`, `[IPV6]:PORT` or an HTTP URL. Throws `UserError`. */
export function parseAddress(written: string): Endpoint {
  if (written === "") {
    throw new UserError("there is no address here; add one, or remove what is not a target");
  }
  if (written.length > MAX_ADDRESS_CHARACTERS) {
    throw new UserError(`an address is limited to ${MAX_ADDRESS_CHARACTERS} characters`);
  }
  if (isUrl(written)) return httpEndpoint(parseUrl(written));
  if (isIP(written) !== 0) return { host: written.toLowerCase() };

  const [, bracketed, bare, port] = HOST_AND_PORT.exec(written) ?? [];
  const host = bracketed ?? bare ?? "";
  const mayHoldPassword = written.includes("@");
  if (!isHost(host) || mayHoldPassword) {
    const shown = mayHoldPassword ? "this" : quote(written);
    throw new UserError(`${shown} is not an address; write HOST, HOST:PORT or an http:// URL`);
  }
  return { host: host.toLowerCase(), ...(port !== undefined && { port: parsePort(port) }) };
}

/** A spreadsheet may have made 8080 into "8080.0". */
export function parsePort(written: string): number {
  const port = /^\d+(?:[.,]0{1,2})?$/.test(written) ? Number.parseInt(written, 10) : 0;
  if (port >= 1 && port <= MAX_PORT) return port;
  throw new UserError(`${quote(written)} is not a port; write a number from 1 to ${MAX_PORT}`);
}

/** Its errors never repeat the URL, which may hold a secret. */
export function parseUrl(written: string): URL {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (!url || !isHost(hostOf(url)) || url.port === "0") {
    throw new UserError("this is not a valid URL; check its host and port");
  }
  if (url.username || url.password) {
    const fix = "send it in the probe's httpHeaders, with valueFrom";
    throw new UserError(`a password in a URL would show wherever the pod does; ${fix}`);
  }
  return url;
}

export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "").toLowerCase();
}

function httpEndpoint(url: URL): Endpoint {
  const isSecure = url.protocol === "https:";
  if (!isSecure && url.protocol !== "http:") {
    throw new UserError(`a target's URL must be http:// or https://; write HOST:PORT instead`);
  }
  const path = url.pathname + url.search;
  return {
    host: hostOf(url),
    port: Number(url.port) || (isSecure ? 443 : 80),
    scheme: isSecure ? "HTTPS" : "HTTP",
    ...(path !== "/" && { path }),
  };
}

/** The inverse of `parseAddress`. */
export function formatAddress({ host, port, scheme, path = "" }: Endpoint): string {
  if (port === undefined) return host;
  const authority = `${host.includes(":") ? `[${host}]` : host}:${port}`;
  return scheme ? `${scheme.toLowerCase()}://${authority}${path}` : authority;
}
