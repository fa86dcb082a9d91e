/** Reads Redis URLs. No error quotes one: in a malformed URL, any part may be the password. */
import { isIP } from "node:net";
import { UserError } from "../../support/errors.ts";

export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

export interface Credentials {
  readonly username?: string;
  readonly password?: string;
}

export interface RedisUrl {
  readonly tls: boolean;
  /** The name that certificates must have, where it is not the host's. */
  readonly tlsServerName?: string;
  readonly credentials: Credentials;
  /** The server, or each Sentinel. */
  readonly endpoints: readonly [Endpoint, ...Endpoint[]];
  readonly database: number;
  readonly sentinel?: { readonly master: string; readonly credentials: Credentials };
}

const REDIS_PORT = 6379;
const SENTINEL_PORT = 26_379;
const MAX_PORT = 65_535;

// `URL` cannot read a list of hosts.
const URL_PARTS = /^redis(s)?(\+sentinel)?:\/\/(?:([^/?#]*)@)?([^/?#@]*)([^?#@]*)(?:\?([^#]*))?$/i;
const SCHEME = /^rediss?(\+sentinel)?:\/\//i;
const ENDPOINT = /^(?:\[([^\]]+)\]|([\w.-]+))(?::(\d{1,5}))?$/;

const ENCODING_FIX = "in a user or password, write / ? # @ % as %2F %3F %23 %40 %25";

export function parseRedisUrl(text: string): RedisUrl {
  if (!SCHEME.test(text)) {
    refuse("must begin with redis://, rediss://, redis+sentinel:// or rediss+sentinel://");
  }
  const parts = URL_PARTS.exec(text) ?? refuse(`is malformed; ${ENCODING_FIX}`);
  const [, secure, viaSentinel, userInfo = "", hosts = "", path = "", query = ""] = parts;
  const tls = secure !== undefined;

  const endpoints = endpointsOf(hosts, viaSentinel ? SENTINEL_PORT : REDIS_PORT);
  const parameters = parametersOf(query, [
    ...(tls ? ["tlsServerName"] : []),
    ...(viaSentinel ? ["sentinelUsername", "sentinelPassword"] : []),
  ]);
  const common = {
    tls,
    tlsServerName: parameters.get("tlsServerName"),
    credentials: credentialsOf(userInfo),
    endpoints,
  };

  const segments = path.split("/").filter((segment) => segment !== "");
  if (!viaSentinel) {
    if (endpoints.length > 1) refuse("names several hosts, which only redis+sentinel:// takes");
    return { ...common, database: databaseOf(segments) };
  }
  const [master, ...rest] = segments;
  if (!master) refuse("must name the master, as in redis+sentinel://HOST:26379/mymaster");
  const credentials = {
    username: parameters.get("sentinelUsername"),
    password: parameters.get("sentinelPassword"),
  };
  return {
    ...common,
    database: databaseOf(rest),
    sentinel: { master: decode(master), credentials },
  };
}

/** The URL without its users, passwords and parameters. */
export function formatRedisUrl({ tls, sentinel, endpoints, database }: RedisUrl): string {
  const scheme = `redis${tls ? "s" : ""}${sentinel ? "+sentinel" : ""}`;
  const hosts = endpoints.map(
    ({ host, port }) => `${isIP(host) === 6 ? `[${host}]` : host}:${port}`,
  );
  const master = sentinel ? `/${encodeURIComponent(sentinel.master)}` : "";
  return `${scheme}://${hosts.join(",")}${master}${database === 0 ? "" : `/${database}`}`;
}

function credentialsOf(userInfo: string): Credentials {
  if (userInfo === "") return {};
  const colon = userInfo.indexOf(":");
  // Some tools take a lone word for the user, and others for the password.
  if (colon < 0) refuse('needs a ":" before the password, as in redis://:PASSWORD@HOST');
  return {
    username: decode(userInfo.slice(0, colon)) || undefined,
    password: decode(userInfo.slice(colon + 1)),
  };
}

function endpointsOf(hosts: string, defaultPort: number): [Endpoint, ...Endpoint[]] {
  const [first = "", ...rest] = hosts.split(",");
  return [endpointOf(first, defaultPort), ...rest.map((text) => endpointOf(text, defaultPort))];
}

function endpointOf(text: string, defaultPort: number): Endpoint {
  const [, ipv6, name, portText] = ENDPOINT.exec(text) ?? [];
  const host = ipv6 !== undefined && isIP(ipv6) === 6 ? ipv6 : name;
  const port = portText === undefined ? defaultPort : Number(portText);
  if (host === undefined || port < 1 || port > MAX_PORT) {
    refuse(`must name its server as HOST, HOST:PORT or [IPV6]:PORT; ${ENCODING_FIX}`);
  }
  return { host, port };
}

function databaseOf(segments: readonly string[]): number {
  const text = segments.join("/") || "0";
  if (!/^\d{1,9}$/.test(text)) refuse("must end in the number of a database, or name none");
  return Number(text);
}

/** Unlike in a form, a `+` stays a `+`: generated passwords are full of them. */
function parametersOf(query: string, known: readonly string[]): Map<string, string> {
  const parameters = new Map<string, string>();
  for (const pair of query.split("&").filter((text) => text !== "")) {
    const [name = "", ...value] = pair.split("=");
    if (!known.includes(name)) {
      const takes = known.length === 0 ? "none" : known.join(", ");
      refuse(`has an unknown parameter (its scheme takes ${takes}); ${ENCODING_FIX}`);
    }
    parameters.set(name, decode(value.join("=")));
  }
  return parameters;
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return refuse(`has a bad %-escape; ${ENCODING_FIX}`);
  }
}

function refuse(reason: string): never {
  throw new UserError(`the Redis URL ${reason}`);
}
