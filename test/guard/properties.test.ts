import assert from "node:assert/strict";
import { it } from "node:test";
import fc from "fast-check";
import { type SimulatedContainer, TIMEOUT_MS } from "./support/container.ts";
import { SimulatedFleet } from "./support/fleet.ts";
import { areHealed, hang, setBroken } from "./support/stories.ts";

/** From a permit to its restart: a run in flight, the run that confirms, and the scheduler's beat. */
const CONFIRMING_MS = 2 * TIMEOUT_MS + 100;

const RUNS = Number(process.env.RUNS ?? 25);

const workload = fc.record({
  size: fc.integer({ min: 1, max: 9 }),
  group: fc.constantFrom("a", "b", "c", undefined),
  node: fc.constantFrom("m", "n", undefined),
  threshold: fc.integer({ min: 1, max: 3 }),
  managed: fc.boolean(),
  containers: fc.constantFrom(["app"], ["app"], ["app", "proxy"]),
  probes: fc.constantFrom(["livenessProbe"] as const, ["startupProbe", "livenessProbe"] as const),
});
const step = fc.record({
  what: fc.constantFrom("hang", "hang", "break", "break", "mend", "fail over"),
  workload: fc.nat(4),
  share: fc.constantFrom(0.2, 0.5, 1, 1),
  thenSeconds: fc.constantFrom(0, 3, 8, 25, 70),
});
const story = fc.record({
  workloads: fc.array(workload, { minLength: 1, maxLength: 5 }),
  steps: fc.array(step, { minLength: 3, maxLength: 12 }),
  fleetMinimum: fc.constantFrom(3, 8, 100),
  mendsAll: fc.boolean(),
});

it("random fleets and faults stay within every limit, and all that can heal does", async () => {
  const property = fc.asyncProperty(story, async ({ workloads, steps, fleetMinimum, mendsAll }) => {
    const short = { downForMs: 90_000, canaryWaitMs: 5000 };
    const fleet = new SimulatedFleet({ ...short, fleetMinimum, scopes: [{ by: "node" }] });
    const sets = workloads.map((plan, n) => fleet.add(plan.size, { ...plan, name: `w${n}` }));
    const all = sets.flat();
    const breaches = watchLimits(fleet, all);
    await fleet.pass(20);

    for (const { what, workload, share, thenSeconds } of steps) {
      const set = sets[workload % sets.length] ?? [];
      const struck = set.slice(0, Math.ceil(set.length * share));
      if (what === "hang") hang(struck);
      else if (what === "fail over") fleet.replaceGuard();
      else setBroken(struck, what === "break");
      await fleet.pass(thenSeconds);
    }
    if (mendsAll) setBroken(all, false);
    const curable = all.filter(({ broken }) => !broken);
    await fleet.passUntil(() => areHealed(curable), 4 * 3600);
    assert.deepEqual(breaches, []);
  });
  await fc.assert(property, { seed: 66230, numRuns: RUNS, endOnFailure: true });
});

/** Judges each restart by what the containers saw, and by nothing that the guard keeps. */
function watchLimits(fleet: SimulatedFleet, all: readonly SimulatedContainer[]): string[] {
  const { clock, policy } = fleet;
  const breaches: string[] = [];
  const scopes = (["group", "node"] as const).flatMap((by) =>
    [...new Set(all.flatMap(({ pod }) => pod[by] ?? []))].map((value) => {
      const members = all.filter(({ pod }) => pod[by] === value);
      return { by, value, members, size: podsIn(members), stormSinceMs: Infinity };
    }),
  );
  const isRecent = (each: SimulatedContainer, slackMs: number) =>
    clock.now() - each.lastKillAtMs < policy.downForMs - slackMs;

  fleet.onResult = () => {
    for (const scope of scopes) {
      const failing = podsIn(scope.members.filter((each) => each.healing || each.failures > 0));
      const isStorm = scope.size >= 3 && failing > scope.size / 2;
      scope.stormSinceMs = isStorm ? Math.min(scope.stormSinceMs, clock.now()) : Infinity;
    }
  };
  fleet.onKill = (killed) => {
    const breach = (what: string) => breaches.push(`${what} at ${clock.elapsedMs} ms`);
    const windowFromMs = clock.now() - 60_000 + CONFIRMING_MS;
    const lately = all.flatMap(({ killsAtMs }) => killsAtMs).filter((atMs) => atMs > windowFromMs);
    if (lately.length >= policy.fleetMinimum) breach("over the fleet's limit");

    for (const { by, value, members, size, stormSinceMs } of scopes) {
      if (!members.includes(killed)) continue;
      const others = members.filter((each) => each !== killed && each.healing);
      const down = others.filter((each) => isRecent(each, 0)).length;
      if (by === "group" && down >= Math.max(Math.floor(size / 4), 1)) breach(`${value}'s budget`);

      const isProven = members.some(({ healedAtMs }) => healedAtMs >= stormSinceMs);
      const isUnderTest = (each: SimulatedContainer) =>
        each.lastKillAtMs > stormSinceMs + CONFIRMING_MS &&
        !each.relapsed &&
        isRecent(each, CONFIRMING_MS);
      if (!isProven && others.some(isUnderTest)) breach(`a second canary in ${by} ${value}`);
    }
  };
  return breaches;
}

function podsIn(containers: readonly SimulatedContainer[]): number {
  return new Set(containers.map(({ pod }) => pod)).size;
}
