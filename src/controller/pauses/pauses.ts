/** Pausing and resuming, wherever the pauses are kept. */
import { randomBytes } from "node:crypto";
import { inForceAt, type Pause } from "../../reducer/pauses.ts";
import type { Clock } from "../../support/clock.ts";

/** Each is tried against a pod whenever the pod changes. A selector covers many pods with one. */
export const MAX_PAUSES = 1000;

export type PauseTerms = Omit<Pause, "id" | "createdAtMs" | "expiresAtMs"> & {
  readonly durationMs?: number;
};

/** Gives the new list, or nothing to leave it alone. It may be called more than once. */
export type PauseEdit = (pauses: readonly Pause[]) => readonly Pause[] | undefined;

export interface Confirmation {
  /** Controllers that have not said that they follow the change. It is stored all the same. */
  readonly unconfirmedBy: readonly string[];
}

/** Either call may reject with `UnavailableError`. */
export interface PauseStore {
  read(): Promise<readonly Pause[]>;
  /** Resolves once the change is saved and in force, or to nothing if the edit made none. */
  change(edit: PauseEdit): Promise<Confirmation | undefined>;
}

export interface PauseChange extends Confirmation {
  readonly pause: Pause;
}

export class Pauses {
  readonly #store: PauseStore;
  readonly #clock: Clock;

  constructor(store: PauseStore, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  /** Those in force, oldest first. */
  async list(): Promise<Pause[]> {
    return inForceAt(await this.#store.read(), this.#clock.now());
  }

  /** The pause that these terms would make if it began now. */
  draft({ durationMs, ...terms }: PauseTerms): Pause {
    const createdAtMs = this.#clock.now();
    const expiresAtMs = durationMs === undefined ? undefined : createdAtMs + durationMs;
    return { id: randomBytes(6).toString("hex"), ...terms, createdAtMs, expiresAtMs };
  }

  /** Resolves to nothing if there are `MAX_PAUSES` already. */
  async add(pause: Pause): Promise<PauseChange | undefined> {
    const confirmation = await this.#change((pauses) => {
      // A write whose answer was lost is tried again.
      const others = pauses.filter(({ id }) => id !== pause.id);
      return others.length < MAX_PAUSES ? [...others, pause] : undefined;
    });
    return confirmation && { ...confirmation, pause };
  }

  /** Resolves to nothing if no such pause is in force. */
  async remove(id: string): Promise<PauseChange | undefined> {
    let pause: Pause | undefined;
    const confirmation = await this.#change((pauses) => {
      pause ??= pauses.find((each) => each.id === id);
      return pause && pauses.filter((each) => each.id !== id);
    });
    return confirmation && pause && { ...confirmation, pause };
  }

  #change(edit: PauseEdit): Promise<Confirmation | undefined> {
    return this.#store.change((pauses) => edit(inForceAt(pauses, this.#clock.now())));
  }
}
