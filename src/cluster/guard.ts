import { guardFleet, type MemoryKeeper } from "../controller/guard-loop.ts";
import type { Answer } from "../guard/decide.ts";
import { EMPTY_MEMORY, type GuardMemory } from "../guard/memory.ts";
import type { GuardPolicy } from "../guard/policy.ts";
import { STEWARD_LEASE } from "../store/redis/beat.ts";
import { orUnavailable } from "../store/redis/replies.ts";
import { runScript } from "../store/redis/scripts.ts";
import type { StoreReader } from "../store/store.ts";
import { UnavailableError } from "../support/errors.ts";
import type { Link } from "./link.ts";
import type { Router } from "./router.ts";
import { whileSteward } from "./while-steward.ts";

/** One storm guard for the whole deployment, in whichever controller has the steward's lease. */
export function guardWhileSteward(
  link: Link,
  router: Router,
  store: StoreReader,
  policy: GuardPolicy,
): void {
  const { redis, keys, membership, clock } = link;
  // If Redis is emptied and this controller is the guard again, it still knows its canaries.
  let latest = EMPTY_MEMORY;

  const keeperFor = (token: string): MemoryKeeper => ({
    async load() {
      const stored = await orUnavailable(redis.get(keys.guard));
      return stored ? (JSON.parse(stored) as GuardMemory) : latest;
    },
    async save(memory) {
      const args = [STEWARD_LEASE, `${membership.id} ${token}`, JSON.stringify(memory)];
      const reply = runScript(redis, "guard-memory", [keys.leases, keys.guard], args);
      if (!(await orUnavailable(reply))) throw new UnavailableError("the lease has moved on");
      latest = memory;
    },
  });

  // One try each: an owner that is away must not keep the guard from the others.
  const deliver = (answers: readonly Answer[]) =>
    router.offer(answers.map(({ pod, answer }) => ({ type: "guardAnswer", pod, answer })));

  whileSteward(link, (signal, token) => {
    void guardFleet({ clock, policy, store, keeper: keeperFor(token), deliver }, signal);
  });
}
