/** The answer to a page: how the pod is now, then what happened to it, the latest first. */
import type { PodAsRead } from "../../../controller/fleet.ts";
import type { Incident } from "../../../status/incidents/types.ts";
import type { ContainerStatus } from "../../../status/types.ts";
import { plural, type Style } from "../../../support/text.ts";
import { describeSettings } from "../../formats/probe-description.ts";
import { relativeTime } from "../../formats/times.ts";
import { field, type Printer, styled } from "../../terminal/printer.ts";
import { diagnose, type Finding } from "./diagnosis.ts";
import { printIncident, printIncidentList } from "./incident-report.ts";
import { printTimeline } from "./timeline.ts";

const RESULTS_AS_EVIDENCE = 4;

export interface PodReport {
  /** The pod's name as commands take it. */
  readonly label: string;
  /** Undefined if it is gone. */
  readonly pod: PodAsRead | undefined;
  /** Newest first. */
  readonly incidents: readonly Incident[];
  readonly container?: string;
  readonly all: boolean;
  readonly nowMs: number;
}

export function printPodReport(out: Printer, report: PodReport): void {
  const { label, pod, incidents, all, nowMs } = report;
  if (pod) printPresent(out, pod, report);
  else out.line(styled(`${label} no longer exists.`, "bold"));

  const inFull = all ? incidents : incidents.slice(0, 1);
  for (const incident of inFull) {
    out.line();
    printIncident(out, incident, nowMs, pod?.metadata.uid);
  }
  const earlier = incidents.slice(inFull.length);
  if (earlier.length === 0) return;
  out.line();
  out.line(styled("Before that", "bold"), styled("(--all tells each in full)", "dim"));
  printIncidentList(out.indented(), earlier, nowMs);
}

function printPresent(out: Printer, pod: PodAsRead, report: PodReport): void {
  const { label, container, incidents, nowMs } = report;
  const { initContainerStatuses = [], containerStatuses, probes, conditions } = pod.status;
  const every = [...initContainerStatuses, ...containerStatuses];
  const chosen = every.filter(({ name }) => !container || name === container);

  const [standing, style] = standingOf(pod, nowMs);
  out.line(styled(`${label} ${standing}. ${restartsOf(chosen, incidents)}`, style));

  const gates = conditions.find(({ reason }) => reason === "ReadinessGatesNotReady");
  if (gates) out.line(`It waits for a readiness gate: ${gates.message}`);
  if (!probes)
    out.line(styled("Its controller did not give its latest results; try again.", "yellow"));

  for (const status of chosen) {
    const findings = diagnose(label, status, probes ?? []);
    if (findings.length === 0 && !isEnding(pod, status)) continue;
    out.line();
    const shownBelow = incidents[0]?.outcome === "held" ? incidents[0] : undefined;
    for (const finding of findings) printFinding(out, status, finding, shownBelow);
    if (findings.length === 0) out.line(`Container ${status.name} is being stopped.`);

    const advice = new Set(findings.flatMap((finding) => finding.advice ?? []));
    const next = status.next ? [field("Next", status.next.message)] : [];
    out.indented().table([...next, ...[...advice].map((text) => field("To do", text))]);
  }
}

function printFinding(
  out: Printer,
  { name, instance }: ContainerStatus,
  { text, probe }: Finding,
  shownBelow: Incident | undefined,
): void {
  out.line(`Container ${name} ${text}.`);
  if (!probe) return;
  const isRepeated = shownBelow?.container === name && shownBelow.probe === probe.probe;
  const within = out.indented();
  if (!isRepeated) within.line(`${probe.settings.target} (${describeSettings(probe.settings)})`);

  const own = probe.recent.filter((result) => result.instance === instance);
  const latest = own.slice(isRepeated ? -1 : -RESULTS_AS_EVIDENCE);
  printTimeline(
    within,
    latest.map((result) => ({ ...result, probe: probe.probe })),
    [],
  );
}

function standingOf({ metadata, status }: PodAsRead, nowMs: number): [string, Style] {
  const { phase, message, conditions } = status;
  if (phase === "Succeeded") return ["has finished", "bold"];
  if (phase === "Failed") return [`has failed${message ? `: ${message}` : ""}`, "red"];
  if (metadata.deletionTimestamp) return ["is being deleted", "yellow"];

  const ready = conditions.find(({ type }) => type === "Ready");
  const since = ready ? `, since ${relativeTime(ready.lastTransitionTime, nowMs)}` : "";
  return ready?.status === "True" ? [`is ready${since}`, "green"] : [`is not ready${since}`, "red"];
}

function restartsOf(
  containers: readonly ContainerStatus[],
  incidents: readonly Incident[],
): string {
  const restarts = containers.reduce((sum, { restartCount }) => sum + restartCount, 0);
  if (restarts === 0) return "It has not been restarted.";
  const untold = incidents.length === 0 ? ", but no incident is kept any more" : "";
  return `It has had ${plural(restarts, "restart")}${untold}.`;
}

function isEnding({ metadata }: PodAsRead, { state, next }: ContainerStatus): boolean {
  const isStopping = next?.type === "signal" || next?.type === "kill" || next?.type === "report";
  return !state.terminated && (isStopping || metadata.deletionTimestamp !== undefined);
}
