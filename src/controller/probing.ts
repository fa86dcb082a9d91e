import type { Dispatcher, Route, Source } from "../dispatch/dispatcher.ts";
import type { EngineMetrics } from "../metrics/engine-metrics.ts";
import type { ProbeResult } from "../probes/job.ts";
import { targetOf } from "../probes/target.ts";
import type { ProbeInput } from "../reducer/inputs.ts";
import { describePause, type Pause, pauseOf } from "../reducer/pauses.ts";
import { healthOf } from "../reducer/queries/container.ts";
import { type ProbePlan, probePlans } from "../reducer/queries/probes.ts";
import { Scheduler } from "../scheduler/scheduler.ts";
import type { Slot, Task } from "../scheduler/slot.ts";
import { timingOf } from "../spec/model.ts";
import { placementOf } from "../spec/placement.ts";
import { sameJson } from "../spec/same-json.ts";
import { probeSettings } from "../status/probe-settings.ts";
import type { ProbeStatus } from "../status/types.ts";
import type { Clock } from "../support/clock.ts";
import type { OwnedPod, Subject } from "./owned-pod.ts";
import { isFleetWide, type TroubleLog } from "./trouble-log.ts";

export interface ProbingOptions {
  readonly clock: Clock;
  readonly dispatcher: Dispatcher;
  readonly metrics: EngineMetrics;
  readonly logTrouble?: TroubleLog;
  onInput(pod: OwnedPod, input: ProbeInput): void;
}

/** Keeps the schedule in step with what each pod's state asks for, and turns results into inputs. */
export class Probing {
  readonly #options: ProbingOptions;
  readonly #scheduler: Scheduler<Subject>;

  constructor(options: ProbingOptions) {
    this.#options = options;
    this.#scheduler = new Scheduler<Subject>({
      clock: options.clock,
      dispatcher: options.dispatcher,
      onResult: (slot, result, source) => this.#onResult(slot, result, source),
      onSent: (slot, latenessMs) =>
        options.metrics.probeSent(latenessMs, slot.periodMs, slot.sentAtMs),
    });
  }

  get inFlight(): number {
    return this.#scheduler.inFlight;
  }

  follow(pod: OwnedPod, pauses: readonly Pause[], spread: boolean): void {
    const before = pod.slots;
    const plans = probePlans(pod.state).filter((plan) => !pauseOfPlan(pauses, pod, plan));
    pod.slots = plans.map(
      (plan) => this.#carryOver(before, pod, plan) ?? this.#add(pod, plan, spread),
    );
    for (const slot of before) {
      if (!pod.slots.includes(slot)) this.#scheduler.remove(slot);
    }
  }

  drop(pod: OwnedPod): void {
    for (const slot of pod.slots) this.#scheduler.remove(slot);
    pod.slots = [];
  }

  close(): void {
    this.#scheduler.close();
  }

  /** A probe that is the same as before keeps its beat, and its run in flight still counts. */
  #carryOver(slots: OwnedPod["slots"], pod: OwnedPod, plan: ProbePlan): Slot<Subject> | undefined {
    const slot = slots.find(({ subject }) => isSameProbe(subject.plan, plan));
    if (!slot) return undefined;
    const task = taskOf(pod, plan);
    if (!sameJson(task.target, slot.target) || !sameJson(task.route, slot.lane.route)) {
      return undefined;
    }

    const { recheckAfterMs } = plan;
    if (recheckAfterMs !== undefined && slot.sentAtMs <= recheckAfterMs)
      this.#scheduler.hurry(slot);
    slot.subject.plan = plan;
    return slot;
  }

  #add(pod: OwnedPod, plan: ProbePlan, spread: boolean): Slot<Subject> {
    const notBeforeMs = plan.startedAtMs + timingOf(plan.probe).initialDelayMs;
    return this.#scheduler.add(taskOf(pod, plan), notBeforeMs, spread);
  }

  #onResult(slot: Slot<Subject>, result: ProbeResult, source: Source | undefined): void {
    const { pod, plan } = slot.subject;
    this.#options.metrics.probeFinished(pod.state, plan, result, slot.resultAtMs);
    if (result.outcome === "unknown" && isFleetWide(result.cause)) {
      this.#options.logTrouble?.(result.cause);
      return;
    }

    this.#options.onInput(pod, {
      type: "probe",
      uid: pod.state.uid,
      container: plan.container.name,
      instance: plan.instance,
      probe: plan.kind,
      sentAtMs: slot.sentAtMs,
      outcome: result.outcome,
      message: result.message,
      witness: source?.checkable ? source.worker : undefined,
    });
  }
}

function isSameProbe(left: ProbePlan, right: ProbePlan): boolean {
  return (
    left.kind === right.kind &&
    left.container.name === right.container.name &&
    left.instance === right.instance &&
    sameJson(left.probe, right.probe)
  );
}

function taskOf(pod: OwnedPod, plan: ProbePlan): Task<Subject> {
  const { definition, containers } = pod.state;
  const { container, address, probe } = plan;
  const { periodMs, failingPeriodMs, timeoutMs } = timingOf(probe);
  const route: Route = {
    placement: placementOf(definition, probe),
    kind: probe.exec ? "commands" : "network",
  };
  const { startedIn } = containers.find(({ name }) => name === container.name) ?? {};
  const { directory } = startedIn ?? definition;
  const target = targetOf(probe, { container, address, directory });
  return {
    subject: { pod, plan },
    probe: plan.kind,
    route,
    target,
    periodMs,
    failingPeriodMs,
    timeoutMs,
  };
}

function pauseOfPlan(pauses: readonly Pause[], pod: OwnedPod, plan: ProbePlan): Pause | undefined {
  return pauseOf(pauses, "probing", pod.state.definition, plan.container.name);
}

export function probeStatuses(
  pod: OwnedPod,
  pauses: readonly Pause[],
  nowMs: number,
): ProbeStatus[] {
  const about = ({ container, kind, probe, address }: ProbePlan) => {
    const state = pod.state.containers.find(({ name }) => name === container.name);
    const { failures = 0, successes = 0 } = (state && healthOf(state.run)?.streaks?.[kind]) ?? {};
    const settings = probeSettings(probe, container, address);
    const streak = { failures, successes };
    return { container: container.name, probe: kind, settings, streak, recent: [] };
  };
  const paused = probePlans(pod.state).flatMap((plan) => {
    const pause = pauseOfPlan(pauses, pod, plan);
    if (!pause) return [];
    return { ...about(plan), state: "paused" as const, stale: true, paused: describePause(pause) };
  });
  const running = pod.slots.map((slot) => ({
    ...about(slot.subject.plan),
    state: "running" as const,
    nextRunAt: new Date(slot.dueMs).toISOString(),
    lastResult: slot.outcome && {
      result: slot.outcome,
      message: slot.message,
      durationMs: slot.durationMs,
      at: new Date(slot.resultAtMs).toISOString(),
    },
    stale: slot.isStale(nowMs),
  }));
  return [...running, ...paused];
}
