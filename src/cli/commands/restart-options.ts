import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import type { EngineOptions } from "../../engine/engine.ts";
import { type GuardPolicy, PERMIT_EVERYTHING } from "../../guard/policy.ts";
import { stateFolder } from "../../support/state-folder.ts";
import type { Settings } from "../settings/table.ts";
import type { ListenAddress } from "../settings/values.ts";
import type { Invocation } from "./invocation.ts";

/** How many engines that are started alike can run at once, each with a pause file of its own. */
const MAX_TWINS = 64;

export function restartRulesOf(settings: Settings): EngineOptions["restarts"] {
  return {
    observe: settings.observe,
    backoff: {
      firstWaitMs: settings["backoff-first"],
      maxWaitMs: settings["backoff-max"],
      resetAfterMs: settings["backoff-reset"],
    },
    restartLimit: settings["restart-limit"],
    healPasses: settings["guard-heal-passes"],
  };
}

export function guardPolicyOf(settings: Settings): GuardPolicy {
  if (!settings.guard) return PERMIT_EVERYTHING;
  return {
    budgetShare: settings["guard-budget"] / 100,
    downForMs: settings["guard-down-time"],
    stormShare: settings["guard-storm-share"] / 100,
    canaryWaitMs: settings["guard-canary-wait"],
    scopes: settings["guard-scopes"] ?? [],
    fleetShare: settings["guard-fleet-share"] / 100,
    fleetMinimum: settings["guard-fleet-minimum"],
  };
}

/** An engine is known by its address. One that picks a free port is known by what it watches. */
export function pauseFilesOf({ settings, operands }: Invocation, listen: ListenAddress): string[] {
  if (settings["pause-file"]) return [settings["pause-file"]];

  const { runtime, node, host } = settings;
  const watched = [process.cwd(), operands.map((file) => resolve(file)), runtime, node, host];
  const digest = createHash("sha256").update(JSON.stringify(watched)).digest("hex").slice(0, 16);
  const name = `${listen.host.replaceAll(":", "_")}-${listen.port || digest}`;
  return Array.from({ length: MAX_TWINS }, (_, twin) =>
    join(stateFolder(), "pauses", twin === 0 ? `${name}.json` : `${name}.${twin + 1}.json`),
  );
}
