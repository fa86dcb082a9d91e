import type { HoldReason } from "../../reducer/inputs.ts";
import type { ProbeKind, RuntimeName } from "../../spec/model.ts";
import type { ProbeSettings, RecentResult } from "../probe-types.ts";

/** `external` is a new instance that was reported, and that fleetprobe did not ask for. */
export type IncidentCause = "probe" | "manual" | "crash" | "spec-change" | "external";

export type IncidentOutcome =
  /** These three have not ended. */
  | "held"
  | "restarting"
  | "stopping"
  /** A new instance began. */
  | "restarted"
  /** Nobody reported carrying out the restart. */
  | "unconfirmed"
  /** Its restart policy is `Never`. */
  | "stopped"
  /** Its probe passed again before anything was done. */
  | "recovered"
  /** The pod or the container ended first, or its runtime declined. */
  | "abandoned";

export interface IncidentResult extends RecentResult {
  readonly probe: ProbeKind;
}

export interface IncidentHold {
  readonly reason: HoldReason;
  readonly message: string;
  readonly since: string;
  readonly until?: string;
}

/** One line of the story, for a timeline. */
export interface IncidentStep {
  readonly at: string;
  readonly type:
    | "threshold"
    | "hold"
    | "request"
    | "action"
    /** The runtime could not carry the restart out, and tries again. */
    | "setback"
    | "exit"
    | "end"
    /** These two are about the instance that followed. */
    | "ready"
    | "healed";
  readonly message: string;
}

/** What ended, or nearly ended, one instance of one container. This is a published format. */
export interface Incident {
  readonly id: string;
  readonly namespace: string;
  readonly pod: string;
  readonly uid: string;
  readonly container: string;
  readonly instance: number;
  readonly runtime: RuntimeName;
  readonly node?: string;
  readonly address?: string;
  /** When the restart or stop was decided. Until then, when the threshold was reached. */
  readonly at: string;
  readonly cause: IncidentCause;
  /** As on the action, such as `LivenessFailed`. */
  readonly reason: string;
  readonly message: string;
  /** Such as `the liveness probe`, or `ops@bastion (from 10.0.0.7)`. */
  readonly requestedBy: string;
  /** The probe that reached its threshold, if one did. */
  readonly probe?: ProbeKind;
  /** Of each probe that the container had at the time. */
  readonly settings: { readonly [kind in ProbeKind]?: ProbeSettings };
  /** Oldest first. */
  readonly results: readonly IncidentResult[];
  readonly holds: readonly IncidentHold[];
  readonly actionId?: string;
  readonly exit?: { readonly exitCode: number; readonly reason: string; readonly message?: string };
  readonly outcome: IncidentOutcome;
  readonly endedAt?: string;
  /** When the next instance first was ready, and when it had passed often enough to have healed. */
  readonly readyAt?: string;
  readonly healedAt?: string;
  /** The cause and the outcome in one sentence. */
  readonly summary: string;
  /** Oldest first. */
  readonly steps: readonly IncidentStep[];
}

/** Newest first. */
export interface IncidentList {
  readonly apiVersion: "fleetprobe/v1";
  readonly kind: "IncidentList";
  /** Send `continue` back for the next page. */
  readonly metadata: { readonly continue?: string };
  readonly items: readonly Incident[];
}
