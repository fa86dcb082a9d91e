import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { createRedis, describeRedis } from "../store/redis/connection.ts";
import { Keys } from "../store/redis/keys.ts";
import { fixForRefusal } from "../store/redis/refusals.ts";
import type { RedisTarget } from "../store/redis/target.ts";
import { messageOf, UserError } from "../support/errors.ts";
import { SharedClock } from "./clock.ts";
import { Mailbox } from "./mailbox.ts";
import { Membership, type Offer } from "./membership.ts";

/** A Redis that leaves a command unanswered for this long is taken to be gone, and dialled again. */
const SILENCE_MS = 4000;

/** How long a start waits for the first connection before it goes on without. */
const FIRST_CONNECTION_MS = 3000;

/** One process's connections to Redis, and through them to the other processes. */
export class Link {
  readonly target: RedisTarget;
  readonly keys: Keys;
  readonly redis: Redis;
  readonly clock = new SharedClock();
  readonly mailbox: Mailbox;
  readonly membership: Membership;
  readonly logger: Logger;
  readonly #subscriber: Redis;
  #connectionError: unknown;

  constructor(target: RedisTarget, offer: Offer, logger: Logger) {
    this.target = target;
    this.logger = logger;
    this.keys = new Keys(target.prefix);
    this.redis = this.#connect();
    this.#subscriber = this.#connect();
    this.mailbox = new Mailbox(newMemberId(), this.redis, this.#subscriber, this.keys);

    const { redis, keys, mailbox, clock } = this;
    const explain = (error: unknown) => this.#explain(error);
    this.membership = new Membership({ redis, keys, mailbox, clock, logger, offer, explain });
  }

  /** Rejects only if Redis refuses us. If it cannot be reached, the link keeps trying. */
  async open(): Promise<void> {
    const { membership } = this;
    await Promise.all([this.redis, this.#subscriber].map(firstOutcome));
    await membership.join();
    if (membership.trouble instanceof UserError) throw membership.trouble;

    const sayAway = () => this.logger.error(`${membership.trouble?.message}; trying again`);
    if (membership.trouble) sayAway();
    membership.on("down", sayAway);
    for (const connection of [this.redis, this.#subscriber]) {
      connection.on("ready", () => membership.beatNow()).on("close", () => membership.beatNow());
    }
  }

  async close(): Promise<void> {
    await this.membership.leave();
    this.redis.disconnect();
    this.#subscriber.disconnect();
  }

  #connect(): Redis {
    return createRedis(this.target, { socketTimeout: SILENCE_MS, autoResubscribe: false })
      .on("error", (error) => {
        this.#connectionError = error;
      })
      .on("ready", () => {
        this.#connectionError = undefined;
      });
  }

  #explain(error: unknown): Error {
    if (error instanceof UserError) return error;
    const where = `Redis at ${describeRedis(this.target)}`;
    const isConnected = this.redis.status === "ready" && this.#subscriber.status === "ready";
    const why = messageOf(isConnected ? error : (this.#connectionError ?? "the connection closed"));

    if (/\bOOM\b/.test(why)) return new Error(`${where} is full; raise its maxmemory`);
    const fix = fixForRefusal(why);
    if (!fix) return new Error(`${where} is away (${why})`);
    // OpenSSL's messages end in a line break.
    return new UserError(`${where} cannot be used (${why.trim()}); ${fix}`);
  }
}

/** It goes into logs, lease values and queue names, so it has no space and no colon. */
function newMemberId(): string {
  const host = hostname().replace(/[^\w.-]/g, "-");
  return `${host}-${randomBytes(6).toString("hex")}`;
}

function firstOutcome(connection: Redis): Promise<void> {
  return new Promise((resolve) => {
    if (connection.status === "ready") resolve();
    setTimeout(resolve, FIRST_CONNECTION_MS).unref();
    connection.once("ready", resolve).once("close", resolve);
  });
}
