import { setImmediate } from "node:timers/promises";
import { Census } from "../guard/census.ts";
import { type Answer, decide } from "../guard/decide.ts";
import { EMPTY_MEMORY, type GuardMemory } from "../guard/memory.ts";
import type { GuardPolicy } from "../guard/policy.ts";
import { podKey } from "../spec/model.ts";
import { sameJson } from "../spec/same-json.ts";
import type { StoreReader } from "../store/store.ts";
import { type Clock, waitUntil } from "../support/clock.ts";
import { UnavailableError } from "../support/errors.ts";
import { Pulse } from "../support/pulse.ts";
import type { Controller } from "./controller.ts";

/** While any pod is in trouble, waits run out even if nothing changes. */
const ROUND_EVERY_MS = 250;

/** A round looks at every troubled pod, in about a microsecond. The rest keeps it to a small share. */
const MIN_REST_MS = 10;
const REST_MS_PER_TROUBLED_POD = 0.02;

/** The others are given in later rounds. */
const MAX_ANSWERS_PER_ROUND = 1000;

const SCAN_SLICE = 500;
const RETRY_MS = 500;

/** Where the guard's memory outlives it. Both calls may reject with `UnavailableError`. */
export interface MemoryKeeper {
  load(): Promise<GuardMemory>;
  save(memory: GuardMemory): Promise<void>;
}

export interface GuardLoopOptions {
  readonly clock: Clock;
  readonly policy: GuardPolicy;
  readonly store: Pick<StoreReader, "changes" | "scan">;
  readonly keeper: MemoryKeeper;
  /** Takes answers to the pods' owners. One that gets lost is given again. */
  deliver(answers: readonly Answer[]): Promise<void>;
}

/** The guard of a fleet that has only this one controller, and that ends with it. */
export function guardOwnPods(
  controller: Controller,
  store: GuardLoopOptions["store"],
  policy: GuardPolicy,
  signal: AbortSignal,
): Promise<void> {
  let latest = EMPTY_MEMORY;
  const keeper: MemoryKeeper = {
    load: async () => latest,
    save: async (memory) => {
      latest = memory;
    },
  };
  async function deliver(answers: readonly Answer[]): Promise<void> {
    for (const { pod, answer } of answers) {
      const owned = controller.find(podKey(pod));
      if (owned) controller.feed(owned, answer);
    }
  }
  return guardFleet({ clock: controller.clock, policy, store, keeper, deliver }, signal);
}

/** Runs the storm guard for the whole fleet, on its change log, until the signal aborts. */
export async function guardFleet(options: GuardLoopOptions, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const watch = new AbortController();
    const end = () => watch.abort();
    signal.addEventListener("abort", end);
    try {
      await watchFleet(options, watch);
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      await waitUntil(options.clock, options.clock.now() + RETRY_MS, signal);
    } finally {
      signal.removeEventListener("abort", end);
      end();
    }
  }
}

/** Ends when the census can no longer be trusted, so that a new one is taken. */
async function watchFleet(options: GuardLoopOptions, watch: AbortController): Promise<void> {
  const { store, policy, keeper } = options;
  const census = new Census(policy.scopes);
  const changed = new Pulse();

  const head = await store.changes.head();
  for (let after: string | undefined; ; await setImmediate()) {
    const rows = await store.scan({ prefix: "", after, limit: SCAN_SLICE });
    for (const row of rows) census.put(row);
    const last = rows.at(-1);
    if (!last || rows.length < SCAN_SLICE) break;
    after = podKey(last);
  }

  async function follow(): Promise<void> {
    for await (const items of store.changes.follow(head, watch.signal)) {
      for (const item of items) {
        if (item.type !== "entry") return watch.abort();
        if (item.value.type === "deleted") census.remove(podKey(item.value.summary));
        else census.put(item.value.summary);
      }
      changed.fire();
    }
  }
  const memory = await keeper.load();
  await Promise.all([follow(), holdRounds(options, census, memory, changed, watch.signal)]);
}

async function holdRounds(
  { clock, policy, keeper, deliver }: GuardLoopOptions,
  census: Census,
  loaded: GuardMemory,
  changed: Pulse,
  signal: AbortSignal,
): Promise<void> {
  for (let memory = loaded; !signal.aborted; ) {
    const seen = changed.count;
    const decision = decide(memory, { census, policy, nowMs: clock.now() });
    if (!sameJson(decision.memory, memory)) await keeper.save(decision.memory);
    memory = decision.memory;
    if (decision.answers.length > 0)
      await deliver(decision.answers.slice(0, MAX_ANSWERS_PER_ROUND));

    const troubled = census.troubled.size;
    await waitUntil(clock, clock.now() + MIN_REST_MS + troubled * REST_MS_PER_TROUBLED_POD, signal);
    const timer = troubled > 0 && clock.at(clock.now() + ROUND_EVERY_MS, () => changed.fire());
    await changed.after(seen, signal);
    if (timer) timer.cancel();
  }
}
