import type { Redis } from "ioredis";
import type { Pause } from "../../reducer/pauses.ts";
import { UnavailableError } from "../../support/errors.ts";
import type { Keys } from "../redis/keys.ts";
import { orUnavailable } from "../redis/replies.ts";
import { runScript } from "../redis/scripts.ts";
import { formatPauses, parsePauses } from "./format.ts";

export interface PauseList {
  /** Rises with every change, also across a loss of data. 0 before the first. */
  readonly version: number;
  readonly pauses: readonly Pause[];
}

/**
 * The pauses in Redis, and this process's copy of them. They are one value, and the highest version
 * wins. So a Redis that has lost a pause gets it back, and one that has lost a resume does too.
 */
export class RedisPauseList {
  readonly #redis: Redis;
  readonly #key: string;
  #known: PauseList = { version: 0, pauses: [] };

  constructor(redis: Redis, keys: Keys) {
    this.#redis = redis;
    this.#key = keys.pauses;
  }

  get known(): PauseList {
    return this.#known;
  }

  /** Brings the copy up to date, or Redis if that is the one behind. */
  async sync(): Promise<void> {
    for (;;) {
      const known = this.#known;
      const stored = Number(await orUnavailable(this.#redis.hget(this.#key, "version")));
      if (stored === known.version) return;
      const isAhead = stored < known.version;
      if (isAhead ? await this.replace(stored, known) : await this.#fetch(stored)) return;
    }
  }

  /** Resolves to false if Redis no longer holds that version. */
  async replace(version: number, list: PauseList): Promise<boolean> {
    const args = [version, list.version, formatPauses(list.pauses)];
    const isStored = await orUnavailable(runScript(this.#redis, "pauses", [this.#key], args));
    if (isStored) this.#learn(list);
    return isStored === 1;
  }

  async #fetch(version: number): Promise<boolean> {
    const [stored, json] = await orUnavailable(this.#redis.hmget(this.#key, "version", "json"));
    const parsed = parsePauses(Number.isSafeInteger(version) ? (json ?? "") : "");
    if (!Object.is(Number(stored), version)) return false;
    if ("problem" in parsed) {
      throw new UnavailableError(`the Redis key ${this.#key} ${parsed.problem}, or delete the key`);
    }
    this.#learn({ version, pauses: parsed.pauses });
    return true;
  }

  #learn(list: PauseList): void {
    if (list.version > this.#known.version) this.#known = list;
  }
}
