import type { Redis } from "ioredis";
import { UserError } from "../../support/errors.ts";
import { SHARDS } from "../shards.ts";
import { type Keys, STORED_FORMAT } from "./keys.ts";
import { runScript } from "./scripts.ts";

/** A process that has not beaten for this long is dropped, and its leases are free. */
export const MEMBER_TTL_MS = 5000;

/** After Redis has been away, every process gets this long to come back before it is missed. */
const SETTLE_MS = 2000;

/** A controller that has stood still for longer than this would begin a needless epoch. */
export const WRITER_TTL_MS = 86_400_000;

/** Beside the shards' leases there is one for the chores that only one controller may do. */
export const STEWARD_LEASE = SHARDS;

/** What a controller asks for. All are shard numbers, but `wanted`, which is a count. */
export interface Claims {
  readonly wanted: number;
  readonly release: readonly number[];
  /** Taken again, whoever else wants them, if the beat finds a new epoch. */
  readonly inMemory: readonly number[];
  /** All their pods are stored in the current epoch. */
  readonly restored: readonly number[];
  /** The token of any lease that this beat is granted. */
  readonly token: string;
}

export interface Beat {
  readonly id: string;
  readonly profile: string;
  /** What the caller has seen of Redis so far. If Redis knows less, it has lost data. */
  readonly epoch: number;
  readonly seenRevision: number;
  readonly commits: number;
  /** Of the members and leases that the caller knows. They are sent only if they have changed. */
  readonly version: string;
  readonly claims?: Claims;
}

export interface Lease {
  readonly holder: string;
  readonly token: string;
}

export interface BeatReply {
  readonly nowMs: number;
  readonly epoch: number;
  readonly revision: number;
  /** Every live process has had time to show itself. */
  readonly settled: boolean;
  /** Every pod is stored in this epoch. */
  readonly restored: boolean;
  readonly version: string;
  readonly leases?: ReadonlyMap<number, Lease>;
  /** For controllers only. */
  readonly profiles?: readonly string[];
}

/** As cjson writes it: numbers as text, and an empty list as an empty object. */
interface RawReply extends Record<"nowMs" | "epoch" | "revision" | "version", string> {
  readonly newerFormat?: number;
  readonly settled: boolean;
  readonly restored: boolean;
  readonly leases?: Record<number, string>;
  readonly profiles?: Record<number, string>;
}

export async function sendBeat(redis: Redis, keys: Keys, beat: Beat): Promise<BeatReply> {
  const { meta, members, profiles, departed, leases, restored } = keys;
  const argument = JSON.stringify({
    ...beat,
    claims: beat.claims && { ...beat.claims, shards: SHARDS, stewardLease: STEWARD_LEASE },
    format: STORED_FORMAT,
    ttlMs: MEMBER_TTL_MS,
    settleMs: SETTLE_MS,
    writerTtlMs: WRITER_TTL_MS,
  });
  const scriptKeys = [meta, members, profiles, departed, leases, restored, keys.writer(beat.id)];
  const text = await runScript(redis, "beat", scriptKeys, [argument, keys.reshuffled]);
  const reply = JSON.parse(text as string) as RawReply;

  if (reply.newerFormat !== undefined) {
    throw new UserError(
      `Redis holds stored format ${reply.newerFormat} under the prefix "${keys.prefix}", and this ` +
        `fleetprobe reads up to format ${STORED_FORMAT}; upgrade it, or use another --redis-prefix`,
    );
  }
  return {
    ...reply,
    nowMs: Number(reply.nowMs),
    epoch: Number(reply.epoch),
    revision: Number(reply.revision),
    leases: reply.leases && parseLeases(Object.values(reply.leases)),
    profiles: reply.profiles && Object.values(reply.profiles),
  };
}

function parseLeases(fields: readonly string[]): Map<number, Lease> {
  const leases = new Map<number, Lease>();
  for (let index = 0; index < fields.length; index += 2) {
    const [holder = "", token = ""] = fields[index + 1]?.split(" ") ?? [];
    leases.set(Number(fields[index]), { holder, token });
  }
  return leases;
}

export async function sendLeave(redis: Redis, keys: Keys, id: string): Promise<void> {
  const scriptKeys = [keys.meta, keys.members, keys.profiles, keys.departed, keys.writer(id)];
  await runScript(redis, "leave", scriptKeys, [id, keys.reshuffled]);
}
