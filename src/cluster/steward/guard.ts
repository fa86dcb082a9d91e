import { guardFleet, type MemoryKeeper } from "../../controller/guard-loop.ts";
import type { Answer } from "../../guard/decide.ts";
import { EMPTY_MEMORY, type GuardMemory } from "../../guard/memory.ts";
import type { GuardPolicy } from "../../guard/policy.ts";
import { sameJson } from "../../spec/same-json.ts";
import { MEMBER_TTL_MS, STEWARD_LEASE } from "../../store/redis/beat.ts";
import { orUnavailable } from "../../store/redis/replies.ts";
import { runScript } from "../../store/redis/scripts.ts";
import type { StoreReader } from "../../store/store.ts";
import { UnavailableError } from "../../support/errors.ts";
import type { Router } from "../errands/router.ts";
import type { Link } from "../link.ts";
import type { View } from "../view.ts";
import { whileSteward } from "./while-steward.ts";

/** An owner that has missed two beats may be dead, though it keeps its shards for longer. */
const SILENT_AFTER_MS = 1200;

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
    const disturbedAtMs = watchOwners(link, signal);
    const keeper = keeperFor(token);
    void guardFleet({ clock, policy, store, keeper, deliver, disturbedAtMs }, signal);
  });
}

/**
 * Tells when shards last moved, or had an owner that had gone silent. Their pods look healthy
 * meanwhile, whatever happens to them, so a storm could pass for a few failures.
 */
function watchOwners({ redis, keys, membership, clock }: Link, signal: AbortSignal): () => number {
  let disturbedAtMs = clock.now();
  let known = membership.view?.leases;

  async function onView({ leases }: View): Promise<void> {
    if (!sameJson([...leases], [...(known ?? [])])) disturbedAtMs = clock.now();
    known = leases;

    const droppedByMs = clock.redisNow() + MEMBER_TTL_MS - SILENT_AFTER_MS;
    const silent = await redis.zrangebyscore(keys.members, "-inf", droppedByMs).catch(() => null);
    const isOwnerSilent =
      !silent || [...leases.values()].some(({ holder }) => silent.includes(holder));
    if (isOwnerSilent) disturbedAtMs = clock.now();
  }
  membership.on("view", onView);
  signal.addEventListener("abort", () => membership.off("view", onView));
  return () => disturbedAtMs;
}
