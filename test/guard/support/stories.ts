import type { GuardPolicy } from "../../../src/guard/policy.ts";
import type { PodPlan, SimulatedContainer } from "./container.ts";
import { SimulatedFleet } from "./fleet.ts";

type Containers = readonly SimulatedContainer[];

/** A group named `web` that has been healthy for a while. */
export async function healthyGroup(
  size: number,
  plan: Partial<PodPlan> = {},
  policy: Partial<GuardPolicy> = {},
) {
  const fleet = new SimulatedFleet(policy);
  const web = fleet.add(size, { name: "web", group: "web", ...plan });
  await fleet.pass(30);
  return { fleet, web, first: web[0] as SimulatedContainer };
}

export function hang(containers: Containers): void {
  for (const container of containers) container.hung = true;
}

export function setBroken(containers: Containers, broken: boolean): void {
  for (const container of containers) container.broken = broken;
}

export function areHealed(containers: Containers): boolean {
  return containers.every(({ hung, healing, failures }) => !hung && !healing && failures === 0);
}

/** How many are held, by reason. */
export function holdsOf(fleet: SimulatedFleet, containers: Containers): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const container of containers) {
    const reason = fleet.statusOf(container).hold?.reason;
    if (reason) counts[reason] = (counts[reason] ?? 0) + 1;
  }
  return counts;
}

/** Keeps the most containers that were healing at once. */
export function watchPeak(fleet: SimulatedFleet, containers: Containers): { down: number } {
  const peak = { down: 0 };
  fleet.onKill = (killed) => {
    const down = containers.filter((each) => each.healing || each === killed).length;
    peak.down = Math.max(peak.down, down);
  };
  return peak;
}

/** The seconds from each moment to the next. */
export function gapsOf(momentsMs: readonly number[]): number[] {
  return momentsMs.slice(1).map((atMs, index) => (atMs - (momentsMs[index] as number)) / 1000);
}
