/** The way from a failed startup or liveness probe to its action: back-off, permit, kill. */
import { isManaged, type Probe, probeOf, timingOf } from "../spec/model.ts";
import { publishRestart, publishStop } from "./adopted/actions.ts";
import type { Container, Draft } from "./draft.ts";
import type { FailureOutcome, Occurrence } from "./effects.ts";
import { beginStop } from "./managed/stop.ts";
import {
  backingOff,
  describeDuration,
  normal,
  notable,
  probeFailed,
  probeFailedCause,
} from "./messages.ts";
import { restartPolicyOf } from "./queries/container.ts";
import { backoffWaitMs, recentRestarts } from "./rules.ts";
import type { KillingProbe, Running, Verdict } from "./state.ts";

interface Evidence {
  readonly probe: KillingProbe;
  readonly output: string;
  readonly sentAtMs: number;
}

export function onThresholdReached(draft: Draft, container: Container, evidence: Evidence): void {
  const { run } = container;
  if (run.phase !== "running") return;
  const { probe, output } = evidence;

  if (!run.verdict) {
    reachVerdict(draft, container, run, evidence);
  } else if (run.verdict.stage.name === "rechecking") {
    // A run from before the permit is as old as the evidence that it is to confirm.
    if (evidence.sentAtMs <= run.verdict.stage.permittedAtMs) return;
    carryOut(draft, container, { ...run.verdict, output });
  } else if (run.verdict.held) {
    draft.note(container, failureOf(draft, container, { ...run.verdict, probe, output }, "held"));
  }
}

function reachVerdict(draft: Draft, container: Container, run: Running, evidence: Evidence): void {
  const found = { probe: evidence.probe, output: evidence.output, reachedAtMs: draft.nowMs };

  // A managed container waits out its back-off stopped. An adopted one can only wait running.
  const waitsRunning = !isManaged(draft.pod.definition) && willRestart(draft, container);
  const restarts = waitsRunning ? recentRestarts(container, draft.nowMs, draft.rules) : 0;
  const waitMs = backoffWaitMs(restarts, draft.rules);

  if (waitMs === 0) {
    // The event waits for the guard's answer, because it has to say what came of the failure.
    draft.move(container, { ...run, verdict: { ...found, stage: { name: "asking" } } });
    return;
  }
  const verdict: Verdict = { ...found, stage: { name: "backoff", waitMs } };
  hold(draft, container, run, verdict, `back-off of ${describeDuration(waitMs)}`);
  draft.note(container, backingOff(draft.pod, container.name));
}

export function onBackoffOver(draft: Draft, container: Container, run: Running): void {
  if (!run.verdict) return;
  draft.move(container, { ...run, verdict: { ...run.verdict, stage: { name: "asking" } } });
}

export function onHold(draft: Draft, container: Container, reason: string): void {
  const { run } = container;
  if (run.phase !== "running" || run.verdict?.stage.name !== "asking") return;
  if (run.verdict.held !== reason) hold(draft, container, run, run.verdict, reason);
}

function hold(draft: Draft, container: Container, run: Running, of: Verdict, held: string): void {
  const verdict = { ...of, held };
  draft.move(container, { ...run, verdict }, probeFailedCause(verdict.probe, verdict.output));
  draft.note(container, notable(failureOf(draft, container, verdict, "held")));
}

export function onPermit(draft: Draft, container: Container): void {
  const { run } = container;
  if (run.phase !== "running" || run.verdict?.stage.name !== "asking") return;
  const { verdict } = run;

  // During a long wait the container may have recovered while we could not probe it.
  const { periodMs, timeoutMs } = timingOf(probeBehind(draft, container, verdict));
  if (verdict.outdated || draft.nowMs - verdict.reachedAtMs > periodMs + timeoutMs) {
    const stage = { name: "rechecking", permittedAtMs: draft.nowMs } as const;
    draft.move(container, { ...run, verdict: { ...verdict, stage } });
    return;
  }
  carryOut(draft, container, verdict);
}

function carryOut(draft: Draft, container: Container, verdict: Verdict): void {
  const { definition } = draft.pod;
  const restart = willRestart(draft, container);
  const cause = probeFailedCause(verdict.probe, verdict.output);
  const ownGraceSeconds = probeBehind(draft, container, verdict).terminationGracePeriodSeconds;
  const graceMs = (ownGraceSeconds ?? definition.spec.terminationGracePeriodSeconds) * 1000;
  const ownGrace = ownGraceSeconds === undefined ? undefined : true;

  draft.note(
    container,
    notable(failureOf(draft, container, verdict, restart ? "restart" : "stop")),
  );
  draft.note(container, killing(draft, container, verdict.probe, restart));

  if (isManaged(definition)) {
    const afterExit = restart ? "restart" : "stay";
    beginStop(draft, container, { cause, graceMs, ownGrace, afterExit });
  } else if (restart) {
    publishRestart(draft, container, { cause, graceMs, verdict });
  } else {
    publishStop(draft, container, { cause, graceMs, ownGrace });
  }
}

/** Unlike after an exit, the exit code and the restart rules have no say. */
function willRestart(draft: Draft, container: Container): boolean {
  return restartPolicyOf(draft.pod.definition, container.name) !== "Never";
}

function probeBehind(draft: Draft, container: Container, verdict: Verdict): Probe {
  const probe = probeOf(draft.spec(container), verdict.probe);
  if (!probe) throw new Error("a verdict has outlived its probe");
  return probe;
}

function failureOf(
  draft: Draft,
  container: Container,
  verdict: Verdict,
  outcome: FailureOutcome,
): Occurrence {
  const { probe, output, held } = verdict;
  const threshold = probeBehind(draft, container, verdict).failureThreshold;
  const consequence = outcome === "held" ? `the restart is held: ${held}` : undefined;
  return probeFailed({ probe, failures: threshold, threshold, outcome, output, consequence });
}

function killing(
  draft: Draft,
  container: Container,
  probe: KillingProbe,
  restart: boolean,
): Occurrence {
  const failed = `${container.name} failed ${probe} probe`;
  const message =
    draft.role(container) === "sidecar"
      ? `Init container ${failed}`
      : `Container ${failed}${restart ? ", will be restarted" : ""}`;
  return notable(normal("Killing", message));
}
