/** Pauses that are stored in Redis, and that every controller follows. */
import type { PauseKeeper } from "../controller/pauses/keeper.ts";
import type { Confirmation, PauseEdit, PauseStore } from "../controller/pauses/pauses.ts";
import type { Pause } from "../reducer/pauses.ts";
import { type PauseList, RedisPauseList } from "../store/pauses/redis.ts";
import { MEMBER_TTL_MS } from "../store/redis/beat.ts";
import { orUnavailable } from "../store/redis/replies.ts";
import { messageOf, UnavailableError } from "../support/errors.ts";
import { Pulse } from "../support/pulse.ts";
import type { Link } from "./link.ts";
import type { Topic } from "./mailbox.ts";
import type { Profile } from "./view.ts";

/** Long enough for a controller that has just died to be dropped. */
const CONFIRM_WITHIN_MS = MEMBER_TTL_MS + 2000;

const PAUSES_CHANGED: Topic<null> = { name: "pausesChanged" };
/** Carries the version that the sender has put in force. */
const PAUSES_FOLLOWED: Topic<number> = { name: "pausesFollowed" };

export class SharedPauses implements PauseStore {
  readonly #link: Link;
  readonly #list: RedisPauseList;
  /** One for each change that waits to be confirmed. */
  readonly #listeners = new Set<(controller: string, version: number) => void>();
  /** Fires at each confirmation and each beat. */
  readonly #news = new Pulse();
  #keeper: PauseKeeper | undefined;
  #enforced: { readonly list: PauseList; readonly shown: Promise<void> } | undefined;
  #loggedTrouble: string | undefined;

  constructor(link: Link) {
    this.#link = link;
    this.#list = new RedisPauseList(link.redis, link.keys);
    link.membership.on("view", () => this.#news.fire());
    link.mailbox.on(PAUSES_FOLLOWED, (version, from) => {
      for (const listener of this.#listeners) listener(from, version);
      this.#news.fire();
    });
  }

  /** Follows each change when told of it, and looks at every beat in case that word was lost. */
  enforceWith(keeper: PauseKeeper): void {
    const { mailbox, membership } = this.#link;
    this.#keeper = keeper;
    membership.on("view", () => void this.#tryCatchUp());
    mailbox.on(PAUSES_CHANGED, async (_, from) => {
      const enforced = (await this.#tryCatchUp()) ? this.#enforced : undefined;
      if (!enforced) return;
      await enforced.shown;
      await mailbox.send(from, PAUSES_FOLLOWED, enforced.list.version);
    });
  }

  /** Once it resolves, the latest pauses bind every step of this controller. */
  async catchUp(): Promise<void> {
    await this.#list.sync();
    const list = this.#list.known;
    if (!this.#keeper || this.#enforced?.list === list) return;
    this.#enforced = { list, shown: this.#keeper.set(list.pauses) };
  }

  async read(): Promise<readonly Pause[]> {
    await this.#list.sync();
    return this.#list.known.pauses;
  }

  async change(edit: PauseEdit): Promise<Confirmation | undefined> {
    for (;;) {
      this.#requireWholeRedis();
      await this.#list.sync();
      const before = this.#list.known;
      const pauses = edit(before.pauses);
      if (!pauses) return undefined;

      // Taken from the clock, a version is above any that Redis has lost.
      const version = Math.max(before.version + 1, this.#link.clock.now());
      if (await this.#list.replace(before.version, { version, pauses })) {
        return { unconfirmedBy: await this.#untilFollowed(version) };
      }
    }
  }

  /** A change to a list that has yet to be written back would take the place of that list. */
  #requireWholeRedis(): void {
    const { view, trouble } = this.#link.membership;
    if (view?.restored) return;
    throw new UnavailableError(trouble?.message ?? "the controllers are taking up the shards");
  }

  /** Gives the controllers that have not confirmed. One that joins later reads the list first. */
  async #untilFollowed(version: number): Promise<string[]> {
    const { mailbox, membership } = this.#link;
    const patience = AbortSignal.timeout(CONFIRM_WITHIN_MS);
    const confirmed = new Set<string>();
    const listener = (controller: string, followed: number) => {
      if (followed >= version) confirmed.add(controller);
    };
    this.#listeners.add(listener);

    let askedAtBeat: number | undefined;
    for (;;) {
      const news = this.#news.count;
      const waiting = (await this.#controllers()).filter((id) => !confirmed.has(id));
      if (waiting.length === 0 || patience.aborted || membership.leaving.aborted) {
        this.#listeners.delete(listener);
        return waiting;
      }
      if (askedAtBeat !== membership.beats.count) {
        askedAtBeat = membership.beats.count;
        for (const id of waiting) void mailbox.send(id, PAUSES_CHANGED, null);
      }
      await this.#news.after(news, patience);
    }
  }

  /** Asks Redis, since the view may lack a controller that has just joined. */
  async #controllers(): Promise<string[]> {
    const { redis, keys, membership } = this.#link;
    const texts = await orUnavailable(redis.hvals(keys.profiles)).catch(() => []);
    const profiles = texts.map((text) => JSON.parse(text) as Profile);
    // With Redis away or emptied nobody is listed, which must not pass for everyone's consent.
    if (profiles.length === 0) return [`${membership.id} (it cannot tell who else runs)`];
    return profiles.filter(({ controller }) => controller).map(({ id }) => id);
  }

  async #tryCatchUp(): Promise<boolean> {
    const { logger, redis } = this.#link;
    try {
      await this.catchUp();
      this.#loggedTrouble = undefined;
      return true;
    } catch (error) {
      // An outage is logged by the link.
      const isNews = redis.status === "ready" && messageOf(error) !== this.#loggedTrouble;
      if (isNews) logger.error(`Cannot follow the pauses: ${messageOf(error)}`);
      this.#loggedTrouble = messageOf(error);
      return false;
    }
  }
}
