import type { Pause } from "../../reducer/pauses.ts";
import { PauseFile } from "../../store/pauses/file.ts";
import { UnavailableError } from "../../support/errors.ts";
import type { PauseKeeper } from "./keeper.ts";
import type { Confirmation, PauseEdit, PauseStore } from "./pauses.ts";

/** An embedded engine's pauses. A change is saved before it takes effect. */
export class LocalPauses implements PauseStore {
  readonly #file: PauseFile | undefined;
  #pauses: readonly Pause[];
  #keeper: PauseKeeper | undefined;
  #latest: Promise<unknown> = Promise.resolve();

  private constructor(file: PauseFile | undefined, pauses: readonly Pause[]) {
    this.#file = file;
    this.#pauses = pauses;
  }

  /** Uses the first of the files that no other engine has. With none, pauses end with the process. */
  static async open(paths: readonly string[] | undefined): Promise<LocalPauses> {
    const file = paths && (await PauseFile.claim(paths));
    try {
      return new LocalPauses(file, (await file?.read()) ?? []);
    } catch (error) {
      file?.release();
      throw error;
    }
  }

  /** Puts the pauses in force, now and after each change. */
  enforceWith(keeper: PauseKeeper): Promise<void> {
    this.#keeper = keeper;
    return keeper.set(this.#pauses);
  }

  async read(): Promise<readonly Pause[]> {
    return this.#pauses;
  }

  change(edit: PauseEdit): Promise<Confirmation | undefined> {
    const changed = this.#latest.then(() => this.#change(edit));
    this.#latest = changed.catch(() => {});
    return changed;
  }

  /** Lets the next engine have the file. */
  async close(): Promise<void> {
    this.#keeper?.close();
    this.#keeper = undefined;
    await this.#latest;
    this.#file?.release();
  }

  async #change(edit: PauseEdit): Promise<Confirmation | undefined> {
    const keeper = this.#keeper;
    if (!keeper) throw new UnavailableError("the engine is stopping");
    const pauses = edit(this.#pauses);
    if (!pauses) return undefined;

    await this.#file?.write(pauses);
    this.#pauses = pauses;
    await keeper.set(pauses);
    return { unconfirmedBy: [] };
  }
}
