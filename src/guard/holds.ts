/** Why the guard holds a restart. The words hold no count that moves, as each change is a write. */
import type { Hold } from "../reducer/inputs.ts";
import type { Scope } from "./census.ts";

export function awaitingOthers({ name }: Scope): Hold {
  const message = `waiting up to a period to see how the rest of ${name} is doing`;
  return { reason: "AwaitingGroup", message };
}

export function behindCanary({ name }: Scope): Hold {
  const message = `most of ${name} is failing, so only a canary is restarted until one heals`;
  return { reason: "Canary", message };
}

export function overBudget({ name }: Scope): Hold {
  const message = `as many containers of ${name} as its budget allows are down by restarts`;
  return { reason: "GroupBudget", message };
}

export const OVER_FLEET_LIMIT: Hold = {
  reason: "FleetLimit",
  message: "the fleet has had as many restarts in the last minute as its limit allows",
};
