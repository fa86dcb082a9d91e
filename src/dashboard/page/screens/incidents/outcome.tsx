import type { VNode } from "preact";
import type { IncidentOutcome } from "../../../../status/incidents/types.ts";
import { capitalized } from "../../format.ts";
import { Badge, type Look } from "../../parts/state.tsx";

const LOOKS: Record<IncidentOutcome, Look> = {
  held: { tone: "wait", icon: "shield" },
  restarting: { tone: "warn", icon: "waiting" },
  stopping: { tone: "warn", icon: "waiting" },
  restarted: { tone: "bad", icon: "restart" },
  unconfirmed: { tone: "warn", icon: "unknown" },
  stopped: { tone: "bad", icon: "ended" },
  recovered: { tone: "good", icon: "check" },
  abandoned: { tone: "quiet", icon: "ended" },
};

export function OutcomeBadge({ outcome }: { outcome: IncidentOutcome }): VNode {
  return <Badge look={LOOKS[outcome]}>{capitalized(outcome)}</Badge>;
}
