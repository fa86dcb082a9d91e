import { boundsOf, type HttpMethod, type StatusRange } from "../../spec/probe-options.ts";
import type { JudgeBody } from "./body-judge.ts";
import type { DispatcherFor } from "./one-shot.ts";

/** How a probe with options differs from the kubelet's. One without has no rules. */
export interface HttpRules {
  readonly method: HttpMethod;
  /** One character to a byte. */
  readonly body: string | undefined;
  readonly successStatuses: readonly StatusRange[] | undefined;
  readonly judgeBody: JudgeBody | undefined;
  /** A server can echo a secret in any encoding, so then no message quotes what it sent. */
  readonly hasSecrets: boolean;
  readonly dispatcherFor: DispatcherFor | undefined;
}

export function isListed(status: number, rules: HttpRules | undefined): boolean {
  if (!rules?.successStatuses) return false;
  return rules.successStatuses
    .map(boundsOf)
    .some(([lowest, highest]) => status >= lowest && status <= highest);
}

export function passes(status: number, rules: HttpRules | undefined): boolean {
  return rules?.successStatuses ? isListed(status, rules) : status >= 200 && status < 400;
}

/** As in Go and in browsers, only 307 and 308 ask for the same method and body again. */
export function rulesAfterRedirect(rules: HttpRules, status: number): HttpRules {
  if (status >= 307 || rules.method === "HEAD") return rules;
  return { ...rules, method: "GET", body: undefined };
}
