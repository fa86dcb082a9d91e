import { setImmediate } from "node:timers/promises";
import type { Fleet } from "../../controller/fleet/fleet.ts";
import type { PodRef } from "../../spec/model.ts";

const PAGE = 500;

/** By a list's name, the names of its pods. */
type Members = ReadonlyMap<string, readonly string[]>;

/** Finds which pods the fleet has of a list, whoever put them there. */
export class Roll {
  readonly #fleet: Fleet;
  /** By namespace. Lists that ask at about the same time, as at a start, share one listing. */
  readonly #listings = new Map<string, Promise<Members>>();

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  async podsOf({ namespace, name }: PodRef): Promise<readonly string[]> {
    const listing =
      this.#listings.get(namespace) ??
      this.#list(namespace).finally(() => this.#listings.delete(namespace));
    this.#listings.set(namespace, listing);
    return (await listing).get(name) ?? [];
  }

  async #list(namespace: string): Promise<Members> {
    const members = new Map<string, string[]>();
    let after: string | undefined;
    do {
      await setImmediate();
      const page = await this.#fleet.summaries({ namespace, after, limit: PAGE });
      for (const { name, targetList } of page.items) {
        if (targetList === undefined) continue;
        if (!members.has(targetList)) members.set(targetList, []);
        members.get(targetList)?.push(name);
      }
      after = page.next;
    } while (after !== undefined);
    return members;
  }
}
