/** What is wrong with a container just now, and what a person can do about it. */
import type { HoldReason } from "../../../reducer/inputs.ts";
import type { ProbeStatus } from "../../../status/probe-types.ts";
import type { ContainerStatus } from "../../../status/types.ts";
import { plural } from "../../../support/text.ts";

export interface Finding {
  /** Completes "Container NAME ...". */
  readonly text: string;
  /** Its results are the evidence. */
  readonly probe?: ProbeStatus;
  readonly advice?: string;
}

/** `pod` is its name as commands take it. Gives nothing for a container that is well. */
export function diagnose(
  pod: string,
  container: ContainerStatus,
  probes: readonly ProbeStatus[],
): Finding[] {
  const own = probes.filter((probe) => probe.container === container.name);
  const paused = own.find((probe) => probe.paused)?.paused;
  return [
    ...stateFindings(pod, container),
    ...(paused ? [pausedFinding(pod, paused)] : []),
    ...own.flatMap((probe) => probeFinding(pod, container, probe) ?? []),
  ];
}

function stateFindings(pod: string, { name, state, lastState, hold }: ContainerStatus): Finding[] {
  const { terminated, waiting } = state;
  if (terminated) {
    const unseen = terminated.reason === "ContainerStatusUnknown";
    if (unseen) return [{ text: "counts as stopped, though nobody reported its exit" }];
    return terminated.exitCode === 0 ? [] : [{ text: `exited with code ${terminated.exitCode}` }];
  }
  // The probe that it fails tells that story.
  if (!waiting || hold) return [];

  switch (waiting.reason) {
    case "CrashLoopBackOff": {
      const text = `keeps ending, last with exit code ${lastState.terminated?.exitCode}`;
      return [
        { text, advice: `"fleetprobe logs ${pod} -c ${name} --previous" has its last words.` },
      ];
    }
    case "Restarting":
      return [{ text: "is being restarted" }];
    case "RestartUnconfirmed": {
      const advice = 'Check that a subscriber carries out each "restart" action, and reports it.';
      return [{ text: "was to be restarted, but nobody reported doing it", advice }];
    }
    default:
      return [{ text: "has not started yet" }];
  }
}

function pausedFinding(pod: string, pause: string): Finding {
  return { text: `is not probed, so its state may be out of date: ${pause}`, advice: resume(pod) };
}

function probeFinding(
  pod: string,
  { name, hold, ready }: ContainerStatus,
  probe: ProbeStatus,
): Finding | undefined {
  const { state, stale, streak, settings, lastResult } = probe;
  const its = `its ${probe.probe} probe`;
  if (state !== "running") return undefined;

  if (stale || lastResult?.result === "unknown") {
    return {
      text: `may be well or not: fleetprobe gets no result from ${its}, which counts for nothing`,
      probe,
      advice: '"fleetprobe status" shows whether the engine and its workers are well.',
    };
  }
  if (streak.failures > 0) {
    const past = streak.failures >= settings.failureThreshold;
    const count = past
      ? "past its threshold"
      : `${plural(streak.failures, "time")} in a row, of the ${settings.failureThreshold} that it takes`;
    const isHeld = hold && past && probe.probe !== "readiness";
    const advice = isHeld ? adviceOn(hold.reason, pod, name) : undefined;
    return { text: `fails ${its}, ${count}`, probe, advice };
  }
  if (probe.probe !== "liveness" && !ready && streak.successes < settings.successThreshold) {
    return { text: `has yet to pass ${its}`, probe };
  }
  return lastResult?.result === "warning"
    ? { text: `passes ${its}, with a warning`, probe }
    : undefined;
}

function adviceOn(reason: HoldReason, pod: string, container: string): string | undefined {
  const now = `"fleetprobe restart ${pod} -c ${container}" restarts it now.`;
  switch (reason) {
    case "Observed":
      return undefined;
    case "Paused":
      return `${resume(pod)} ${now}`;
    case "BackOff":
    case "RestartLimit":
    case "AwaitingPermit":
      return now;
    default:
      return `Others fail with it, so look first at what they depend on. ${now}`;
  }
}

function resume(pod: string): string {
  return `"fleetprobe describe ${pod}" lists its pauses, and "fleetprobe resume ID" ends one.`;
}
