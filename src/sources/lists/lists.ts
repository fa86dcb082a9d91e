import { type PodRef, podKey } from "../../spec/model.ts";
import { sameJson } from "../../spec/same-json.ts";
import type { SecretAccess } from "../../spec/secret-access.ts";
import type { TargetList } from "../../spec/targets/model.ts";
import type { Turns } from "../../store/turns.ts";
import { type FollowerContext, ListFollower } from "./follower.ts";
import type { Audience } from "./herald.ts";
import { SourceReader } from "./reader.ts";
import { Roll } from "./roll.ts";

/** The target lists that this process's files hold. */
export class Lists {
  readonly #context: FollowerContext;
  readonly #followers = new Map<string, ListFollower>();
  /** They have left the files, no other process has them, and their pods have yet to be found. */
  readonly #abandoned = new Map<string, PodRef>();

  constructor(audience: Audience, turns: Turns, access: SecretAccess) {
    const [reader, roll] = [new SourceReader(access), new Roll(audience.fleet)];
    this.#context = { ...audience, turns, reader, roll };
  }

  /** The pods of those that this process follows, but for these lists. */
  podsBesides(lists: readonly TargetList[] = []): number {
    const excepted = new Set(lists.map(podKey));
    const counted = [...this.#followers].filter(([key]) => !excepted.has(key));
    return counted.reduce((sum, [, { size }]) => sum + size, 0);
  }

  /** Stops following the lists that are not among these as they are. */
  async keepOnly(lists: readonly TargetList[]): Promise<void> {
    const wanted = new Map(lists.map((list) => [podKey(list), list]));
    for (const [key, follower] of this.#followers) {
      if (sameJson(follower.list, wanted.get(key))) continue;
      const isShared = await follower.stop();
      this.#followers.delete(key);
      if (!isShared) this.#abandoned.set(key, follower.list);
    }
    for (const key of wanted.keys()) this.#abandoned.delete(key);
  }

  /** Hands over the pods that no list is left to follow. */
  async dropAbandoned(drop: (pods: PodRef[]) => Promise<void>): Promise<void> {
    for (const [key, list] of this.#abandoned) {
      const names = await this.#context.roll.podsOf(list);
      await drop(names.map((name) => ({ namespace: list.namespace, name })));
      this.#abandoned.delete(key);
    }
  }

  /** Resolves once each new list, or with `refresh` every list, has had a try at its source. */
  async follow(lists: readonly TargetList[], refresh: boolean): Promise<void> {
    const tries = lists.map((list) => {
      const known = this.#followers.get(podKey(list));
      const follower = known ?? new ListFollower(list, this.#context);
      this.#followers.set(podKey(list), follower);
      return known && !refresh ? undefined : follower.refresh();
    });
    await Promise.all(tries);
  }

  /** Leaves their pods as they are. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.#followers.values()].map((follower) => follower.stop()));
    await this.#context.reader.close();
  }
}
