import type { RecordWithTtl } from "node:dns";
import { Resolver } from "node:dns/promises";
import { readFile } from "node:fs/promises";
import { isIP } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf } from "../../support/errors.ts";
import { isResourceError } from "../observation.ts";
import { bareName, candidatesFor, parseHosts, parseResolvConf, type ResolvConf } from "./files.ts";
import { type LookUp, OtherSources, systemLookUp } from "./other-sources.ts";

const REREAD_FILES_MS = 5000;
const QUERY_LIMITS = { timeout: 1000, tries: 2 };

/** Some resolvers drop one kind of query. Once the other has an answer, it gets this long. */
const OTHER_FAMILY_WAIT_MS = 25;

/** Each address may cost a probe a socket. */
const MAX_ADDRESSES_PER_FAMILY = 4;

/** The name does not exist, has no address, or could not be a name. */
const DEFINITE_CODES: ReadonlySet<string | undefined> = new Set([
  "ENOTFOUND",
  "ENODATA",
  "EBADNAME",
]);

export interface NameOptions {
  /** As "address" or "address:port", in place of those in resolv.conf. */
  readonly dnsServers?: readonly string[];
  /** The folder that holds `hosts` and `resolv.conf`. */
  readonly etcDirectory?: string;
  /** In place of `dns.lookup`, which is otherwise used unless `dnsServers` is given. */
  readonly lookUpElsewhere?: LookUp;
}

export type Resolution =
  | { readonly type: "found"; readonly addresses: readonly string[]; readonly ttlMs?: number }
  | { readonly type: "missing" }
  | {
      readonly type: "trouble";
      readonly cause: "resolver" | "resources";
      readonly problem: string;
    };

interface Files {
  readonly hosts: ReadonlyMap<string, readonly string[]>;
  readonly conf: ResolvConf;
}

/**
 * Looks a name up in the hosts file, then in DNS, and only then with `dns.lookup`, whose thread
 * pool a few slow names would fill.
 */
export class SystemNames {
  readonly #options: NameOptions;
  readonly #otherSources: OtherSources | undefined;
  #files: Promise<Files> | undefined;
  #filesReadAtMs = 0;
  #lastGoodFiles: Files | undefined;
  #dns: { readonly servers: string; readonly client: Resolver } | undefined;
  #closed = false;

  constructor(options: NameOptions) {
    this.#options = options;
    const lookUp = options.lookUpElsewhere ?? (options.dnsServers ? undefined : systemLookUp);
    this.#otherSources = lookUp && new OtherSources(lookUp);
  }

  /** Never rejects. */
  async lookUp(name: string): Promise<Resolution> {
    try {
      const { hosts, conf } = await this.#currentFiles();
      const listed = hosts.get(bareName(name));
      if (listed) return found(listed);
      if (/(?:^|\.)localhost$/.test(bareName(name))) return found(["127.0.0.1", "::1"]);
      const resolution = await this.#search(name, conf);
      if (resolution.type !== "missing" || !this.#otherSources) return resolution;
      const addresses = await this.#otherSources.addressesOf(name);
      return addresses.length > 0 ? found(addresses) : resolution;
    } catch (error) {
      return trouble(error);
    }
  }

  close(): void {
    this.#closed = true;
    this.#dns?.client.cancel();
    this.#otherSources?.close();
  }

  async #search(name: string, conf: ResolvConf): Promise<Resolution> {
    let outcome: Resolution = { type: "missing" };
    for (const candidate of candidatesFor(name, conf)) {
      const resolution = await query(this.#clientFor(conf), candidate);
      if (resolution.type === "found") return resolution;
      if (resolution.type === "missing") continue;
      outcome = resolution;
      // After silence, a later candidate could be another machine with the same short name.
      if (!/^E(?:SERVFAIL|REFUSED)$/.test(resolution.problem)) break;
    }
    return outcome;
  }

  #clientFor(conf: ResolvConf): Resolver {
    if (this.#closed) throw new Error("the resolver is closed");
    const servers = this.#options.dnsServers ?? conf.servers;
    if (this.#dns?.servers !== servers.join()) {
      const client = new Resolver(QUERY_LIMITS);
      if (servers.length > 0) client.setServers(servers);
      this.#dns?.client.cancel();
      this.#dns = { servers: servers.join(), client };
    }
    return this.#dns.client;
  }

  #currentFiles(): Promise<Files> {
    if (!this.#files || performance.now() - this.#filesReadAtMs > REREAD_FILES_MS) {
      this.#filesReadAtMs = performance.now();
      this.#files = this.#readFiles();
    }
    return this.#files;
  }

  async #readFiles(): Promise<Files> {
    const directory = this.#options.etcDirectory ?? "/etc";
    try {
      const [hosts, conf] = await Promise.all([
        readIfPresent(`${directory}/hosts`).then(parseHosts),
        readIfPresent(`${directory}/resolv.conf`).then(parseResolvConf),
      ]);
      this.#lastGoodFiles = { hosts, conf };
    } catch (error) {
      this.#files = undefined;
      // Going on without the files would make a name that they hold look missing.
      if (!this.#lastGoodFiles) throw error;
    }
    return this.#lastGoodFiles;
  }
}

async function query(client: Resolver, name: string): Promise<Resolution> {
  const records: RecordWithTtl[] = [];
  const errors: unknown[] = [];
  const queries = [client.resolve4(name, { ttl: true }), client.resolve6(name, { ttl: true })].map(
    (answer) =>
      answer.then(
        (some) => records.push(...some),
        (error) => errors.push(error),
      ),
  );

  await Promise.race(queries);
  const both = Promise.all(queries);
  await (records.length > 0 ? Promise.race([both, sleep(OTHER_FAMILY_WAIT_MS)]) : both);

  if (records.length > 0) {
    const addresses = records.map(({ address }) => address);
    return found(addresses, Math.min(...records.map(({ ttl }) => ttl)) * 1000);
  }
  const error = errors.find((candidate) => !DEFINITE_CODES.has(codeOf(candidate)));
  return error ? trouble(error) : { type: "missing" };
}

/** IPv4 comes first, since that is where most containers listen. */
function found(all: readonly string[], ttlMs?: number): Resolution {
  const addresses = [4, 6].flatMap((family) =>
    all.filter((address) => isIP(address) === family).slice(0, MAX_ADDRESSES_PER_FAMILY),
  );
  return { type: "found", addresses, ttlMs };
}

function trouble(error: unknown): Resolution {
  const cause = isResourceError(error) ? "resources" : "resolver";
  return { type: "trouble", cause, problem: codeOf(error) ?? messageOf(error) };
}

async function readIfPresent(path: string): Promise<string> {
  try {
    return await readFile(path, "utf8");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return "";
    throw error;
  }
}
