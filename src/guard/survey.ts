import type { Trouble } from "../status/types.ts";
import type { Census, Scope, TroubledPod } from "./census.ts";
import { type Case, caseId } from "./memory.ts";
import { type GuardPolicy, MIN_STORM_SIZE } from "./policy.ts";

/** A verdict that waits for a permit. */
export interface Request {
  readonly pod: TroubledPod;
  readonly trouble: Trouble;
  readonly case: Case;
  /** It is still counted as down for an earlier restart. */
  readonly isDown: boolean;
}

/** How one scope is doing. */
export interface Standing {
  readonly scope: Scope;
  /** Pods with a failed probe, or with a restart that has not healed yet. */
  failing: number;
  /** Containers that count against the budget. */
  down: number;
  /** Requests of containers that are not down already. */
  newRequests: number;
  /** When the latest restart was permitted that has ended in another verdict. */
  relapsedFromMs: number;
}

export interface Survey {
  /** Longest-waiting first. A canary that fails again therefore goes to the back. */
  readonly requests: readonly Request[];
  /** Permitted earlier, but their pods still ask. */
  readonly granted: readonly Request[];
  readonly standings: ReadonlyMap<string, Standing>;
}

/** One pass over the troubled pods. The healthy ones are only a count. */
export function survey(
  census: Census,
  grantedCases: readonly Case[],
  policy: GuardPolicy,
  nowMs: number,
): Survey {
  const grantedIds = new Set(grantedCases.map(caseId));
  const standings = new Map<string, Standing>();
  const requests: Request[] = [];
  const granted: Request[] = [];

  for (const pod of census.troubled.values()) {
    const own = pod.scopes.map((scope) => standingIn(standings, scope));
    for (const standing of own) standing.failing++;

    for (const trouble of pod.summary.troubles ?? []) {
      const isDown = nowMs - (trouble.downSinceMs ?? -Infinity) < policy.downForMs;
      const request = requestOf(pod, trouble, isDown);
      const isGranted = request !== undefined && grantedIds.has(caseId(request.case));
      if (request) (isGranted ? granted : requests).push(request);

      for (const standing of own) {
        if (isDown || isGranted) standing.down++;
        else if (request) standing.newRequests++;
        if (hasRelapsed(trouble)) {
          standing.relapsedFromMs = Math.max(standing.relapsedFromMs, trouble.downSinceMs ?? 0);
        }
      }
    }
  }
  requests.sort((a, b) => a.case.reachedAtMs - b.case.reachedAtMs);
  return { requests, granted, standings };
}

export function isStorm({ scope, failing }: Standing, policy: GuardPolicy): boolean {
  return scope.size >= MIN_STORM_SIZE && failing > scope.size * policy.stormShare;
}

/** It was restarted, and reached its threshold again before it had healed. */
export function hasRelapsed({ downSinceMs, verdict }: Trouble): boolean {
  return downSinceMs !== undefined && verdict !== undefined && verdict.reachedAtMs > downSinceMs;
}

function requestOf(pod: TroubledPod, trouble: Trouble, isDown: boolean): Request | undefined {
  const { container, instance, verdict } = trouble;
  if (!verdict?.asking) return undefined;
  const { reachedAtMs } = verdict;
  const { uid } = pod.summary;
  return { pod, trouble, isDown, case: { key: pod.key, uid, container, instance, reachedAtMs } };
}

function standingIn(standings: Map<string, Standing>, scope: Scope): Standing {
  let standing = standings.get(scope.id);
  if (!standing) {
    standing = { scope, failing: 0, down: 0, newRequests: 0, relapsedFromMs: -Infinity };
    standings.set(scope.id, standing);
  }
  return standing;
}
