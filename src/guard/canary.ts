/** When most of a scope fails at once, one restart finds out whether restarts help at all. */
import type { Census } from "./census.ts";
import type { Trial } from "./memory.ts";
import { type GuardPolicy, MAX_CANARY_DOUBLINGS } from "./policy.ts";
import { hasRelapsed, type Standing } from "./survey.ts";

export interface Circumstances {
  readonly census: Census;
  readonly policy: GuardPolicy;
  readonly nowMs: number;
}

/** Where the trial stands, now that the pods have moved on. */
export function advanceTrial(trial: Trial, standing: Standing, now: Circumstances): Trial {
  const { nowMs, census, policy } = now;
  const failed: Trial = { stage: "waiting", failures: trial.failures + 1, sinceMs: nowMs };

  if (trial.stage === "waiting") return trial;
  // One that followed the canary has failed again, so the canary was only lucky.
  if (trial.stage === "proven") return standing.relapsedFromMs >= trial.sinceMs ? failed : trial;

  const { canary } = trial;
  if (!census.isInScope(canary.key, standing.scope.id)) return failed;

  const { summary } = census.troubled.get(canary.key) ?? {};
  const troubles = summary?.uid === canary.uid ? summary.troubles : undefined;
  const trouble = troubles?.find(({ container }) => container === canary.container);
  if (!trouble) {
    // One that recovered before its restart proves nothing, and the next may go at once.
    if (!trial.restarted) return { stage: "waiting", failures: 0, sinceMs: nowMs };
    return { stage: "proven", failures: trial.failures, sinceMs: nowMs };
  }

  const restarted = trouble.instance > canary.instance;
  if (restarted && hasRelapsed(trouble)) return failed;
  if (nowMs - trial.sinceMs >= policy.downForMs) return failed;
  return restarted === trial.restarted ? trial : { ...trial, restarted };
}

export function wantsCanary(trial: Trial | undefined, { policy, nowMs }: Circumstances): boolean {
  if (!trial) return true;
  if (trial.stage !== "waiting") return false;
  if (trial.failures === 0) return true;
  const doublings = Math.min(trial.failures - 1, MAX_CANARY_DOUBLINGS);
  return nowMs - trial.sinceMs >= policy.canaryWaitMs * 2 ** doublings;
}
