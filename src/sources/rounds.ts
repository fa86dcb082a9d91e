import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { UnavailableError } from "../support/errors.ts";

const ROUND_EVERY_MS = 500;

/** `isAsked` is true if someone has asked for this round, and it is not just the next one. */
type Round = (isAsked: boolean, signal: AbortSignal) => Promise<void>;

/** Does one round of work after another, never two at once. */
export class Rounds {
  readonly #round: Round;
  readonly #logger: Logger;
  readonly #stopping = new AbortController();
  #rest = new AbortController();
  #askers: (() => void)[] = [];
  #running: Promise<void> | undefined;

  constructor(round: Round, logger: Logger) {
    this.#round = round;
    this.#logger = logger;
  }

  /** Resolves once a round that began after this call has ended, or the rounds are stopped. */
  ask(): Promise<void> {
    if (this.#stopping.signal.aborted) return Promise.resolve();
    const done = new Promise<void>((resolve) => this.#askers.push(resolve));
    this.#rest.abort();
    this.start();
    return done;
  }

  start(): void {
    this.#running ??= this.#run();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#rest.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      this.#rest = new AbortController();
      const askers = this.#askers.splice(0);
      if (await this.#tryRound(askers.length > 0, signal)) for (const answer of askers) answer();
      else this.#askers.push(...askers);
      await sleep(ROUND_EVERY_MS, undefined, { signal: this.#rest.signal }).catch(() => {});
    }
    for (const answer of this.#askers.splice(0)) answer();
  }

  /** Resolves to false if the fleet was unavailable, so that the round has yet to be done. */
  async #tryRound(isAsked: boolean, signal: AbortSignal): Promise<boolean> {
    try {
      await this.#round(isAsked, signal);
    } catch (error) {
      if (error instanceof UnavailableError) return false;
      if (!signal.aborted) this.#logger.error({ err: error }, "following the files failed");
    }
    return true;
  }
}
