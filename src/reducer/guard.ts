/** The storm guard: a restart or stop for a failed probe waits for its permit. */
import type { GuardAnswer } from "./inputs.ts";
import type { PodState } from "./state.ts";

export interface PermitRequest {
  readonly uid: string;
  readonly container: string;
  readonly instance: number;
}

export function permitRequests({ uid, containers }: PodState): PermitRequest[] {
  return containers
    .filter(({ run }) => run.phase === "running" && run.verdict?.stage.name === "asking")
    .map(({ name, instance }) => ({ uid, container: name, instance }));
}

/** Answers the requests that it can. One that gets no answer stays, and is asked again. */
export type Guard = (requests: readonly PermitRequest[]) => readonly GuardAnswer[];

export const permitAll: Guard = (requests) =>
  requests.map((request) => ({ type: "permit", ...request }));
