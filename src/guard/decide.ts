/** The storm guard: which restarts may go ahead now. Pure, like the reducer. */
import type { GuardAnswer, Hold } from "../reducer/inputs.ts";
import type { PodRef } from "../spec/model.ts";
import { advanceTrial, type Circumstances, wantsCanary } from "./canary.ts";
import { awaitingOthers, behindCanary, OVER_FLEET_LIMIT, overBudget } from "./holds.ts";
import type { GuardMemory, Trial } from "./memory.ts";
import { MIN_STORM_SIZE } from "./policy.ts";
import { isStorm, type Request, type Standing, survey } from "./survey.ts";

const FLEET_WINDOW_MS = 60_000;

export interface Answer {
  readonly pod: PodRef;
  readonly answer: GuardAnswer;
}

export interface Decision {
  readonly memory: GuardMemory;
  /** Permits come first. An answer is given again until the pod shows it. */
  readonly answers: readonly Answer[];
}

export function decide(memory: GuardMemory, now: Circumstances): Decision {
  const { census, policy, nowMs } = now;
  const { requests, granted, standings } = survey(census, memory.granted, policy, nowMs);
  const round = new Round(memory, standings, now);

  const permitted = [...granted];
  const holds: Answer[] = [];
  for (const request of requests) {
    const hold = round.holdFor(request);
    if (!hold) {
      round.permit(request);
      permitted.push(request);
    } else if (hold.message !== request.trouble.verdict?.held?.message) {
      holds.push(answerTo(request, hold));
    }
  }

  return {
    memory: { ...round.remembered(), granted: permitted.map((request) => request.case) },
    answers: [...permitted.map((request) => answerTo(request)), ...holds],
  };
}

function answerTo({ pod, case: { uid, container, instance } }: Request, hold?: Hold): Answer {
  const { namespace, name } = pod.summary;
  const about = { uid, container, instance };
  const answer: GuardAnswer = hold
    ? { type: "hold", hold, ...about }
    : { type: "permit", ...about };
  return { pod: { namespace, name }, answer };
}

/** The books of one decision: each permit given in it counts against the requests that follow. */
class Round {
  readonly #now: Circumstances;
  readonly #standings: ReadonlyMap<string, Standing>;
  readonly #trials = new Map<string, Trial>();
  readonly #earlier: GuardMemory["recent"];
  readonly #inWindow = { real: 0, observed: 0 };
  readonly #thisRound = { real: 0, observed: 0 };

  constructor(memory: GuardMemory, standings: ReadonlyMap<string, Standing>, now: Circumstances) {
    this.#now = now;
    this.#standings = standings;

    // A storm that is over is forgotten, so the next one begins with a canary again.
    for (const [id, trial] of Object.entries(memory.trials)) {
      const standing = standings.get(id);
      if (!standing || !isStorm(standing, now.policy)) continue;
      this.#trials.set(id, advanceTrial(trial, standing, now));
    }

    this.#earlier = memory.recent.filter(({ atMs }) => now.nowMs - atMs < FLEET_WINDOW_MS);
    for (const { real, observed } of this.#earlier) {
      this.#inWindow.real += real;
      this.#inWindow.observed += observed;
    }
  }

  holdFor(request: Request): Hold | undefined {
    for (const standing of this.#standingsOf(request)) {
      const hold = this.#stormHold(request, standing) ?? this.#budgetHold(request, standing);
      if (hold) return hold;
    }
    const { census, policy } = this.#now;
    const limit = Math.max(Math.floor(census.containers * policy.fleetShare), policy.fleetMinimum);
    return this.#inWindow[ledgerOf(request)] >= limit ? OVER_FLEET_LIMIT : undefined;
  }

  permit(request: Request): void {
    const { policy, nowMs } = this.#now;
    this.#inWindow[ledgerOf(request)]++;
    this.#thisRound[ledgerOf(request)]++;

    for (const standing of this.#standingsOf(request)) {
      if (!request.isDown) {
        standing.down++;
        standing.newRequests--;
      }
      const trial = this.#trials.get(standing.scope.id);
      if (!isStorm(standing, policy) || trial?.stage === "proven") continue;
      this.#trials.set(standing.scope.id, {
        stage: "testing",
        canary: request.case,
        restarted: false,
        failures: trial?.failures ?? 0,
        sinceMs: nowMs,
      });
    }
  }

  remembered(): Omit<GuardMemory, "granted"> {
    const { real, observed } = this.#thisRound;
    const latest = real + observed > 0 ? [{ atMs: this.#now.nowMs, real, observed }] : [];
    return { trials: Object.fromEntries(this.#trials), recent: [...this.#earlier, ...latest] };
  }

  #stormHold({ trouble }: Request, standing: Standing): Hold | undefined {
    const { policy, nowMs } = this.#now;
    const { scope } = standing;

    if (isStorm(standing, policy)) {
      const trial = this.#trials.get(scope.id);
      const mayGo = trial?.stage === "proven" || wantsCanary(trial, this.#now);
      return mayGo ? undefined : behindCanary(scope);
    }
    // A period after this one's first failure, every other member has been probed since.
    const othersKnownAtMs = (trouble.failingSinceMs ?? 0) + (trouble.verdict?.periodMs ?? 0);
    const couldBeStorm = scope.size >= MIN_STORM_SIZE && policy.stormShare < 1;
    return couldBeStorm && nowMs < othersKnownAtMs ? awaitingOthers(scope) : undefined;
  }

  #budgetHold({ isDown }: Request, standing: Standing): Hold | undefined {
    const { scope, down, newRequests } = standing;
    if (!scope.isGroup) return undefined;
    const budget = Math.max(Math.floor(scope.size * this.#now.policy.budgetShare), 1);

    // One that is down already needs no more of the budget. But another restart would renew its
    // time there, so it may not keep others waiting for ever.
    const fits = isDown ? newRequests === 0 || down + newRequests <= budget : down < budget;
    return fits ? undefined : overBudget(scope);
  }

  #standingsOf({ pod }: Request): Standing[] {
    return pod.scopes.flatMap(({ id }) => this.#standings.get(id) ?? []);
  }
}

function ledgerOf({ pod }: Request): "real" | "observed" {
  return pod.summary.observed ? "observed" : "real";
}
