import type { VNode } from "preact";
import type { EngineStatus } from "../../../status/engine-status.ts";
import { type RequestError, TooSlowError } from "../data/api.ts";
import { type Outage, outages } from "../data/live.ts";
import { useShared } from "../data/shared.ts";
import { capitalized, moment } from "../format.ts";
import { Notice } from "../parts/layout.tsx";

/** Says, above every screen, when what it shows cannot be trusted. */
export function Warnings({ engine }: { engine?: EngineStatus }): VNode {
  const failing = [...useShared(outages).values()];
  const problems = failing.length === 0 ? (engine?.problems ?? []) : [];
  return (
    <div class="warnings">
      <div role="alert">{failing.length > 0 && <OutageNotice failing={failing} />}</div>
      <div role="status">
        {problems.length > 0 && (
          <Notice look={{ tone: "warn", icon: "warning" }} action={<a href="#/engine">Details</a>}>
            <strong>The engine has trouble, so health may be out of date.</strong>{" "}
            {problems.map((problem) => capitalized(problem).replace(/\.?$/, ".")).join(" ")}
          </Notice>
        )}
      </div>
    </div>
  );
}

function OutageNotice({ failing }: { failing: readonly Outage[] }): VNode {
  const { headline, detail } = explain(failing.map(({ error }) => error));
  const readAtMs = Math.min(...failing.map((outage) => outage.readAtMs ?? Infinity));
  return (
    <Notice look={{ tone: "bad", icon: "warning" }}>
      <strong>{headline}</strong> {detail}{" "}
      {Number.isFinite(readAtMs) && `What you see is from ${moment(readAtMs)}. `}
      The page keeps trying.
    </Notice>
  );
}

function explain(errors: readonly RequestError[]): { headline: string; detail?: string } {
  const headline = "The data is stale.";
  const answer = errors.find(({ status }) => status !== undefined);
  if (answer) return { headline, detail: `The engine says: ${answer.message}.` };
  if (errors.every((error) => error instanceof TooSlowError)) {
    return { headline, detail: "The engine is very busy, or out of reach." };
  }
  return { headline: "The connection to the engine is lost." };
}
