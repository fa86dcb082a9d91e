/** What the storm guard needs to know of a pod. */
import { healthOf, specOf, verdictOf } from "../reducer/queries/container.ts";
import { isAsking } from "../reducer/queries/permits.ts";
import type { ContainerState, PodState } from "../reducer/state.ts";
import { type ContainerSpec, type PodDefinition, probeOf, timingOf } from "../spec/model.ts";
import type { PodSummary, Trouble } from "./types.ts";

export const GROUP_LABEL = "fleetprobe/group";

export function guardFieldsOf(
  pod: PodState,
): Pick<PodSummary, "group" | "guarded" | "observed" | "troubles"> {
  const { definition } = pod;
  const guarded = pod.termination
    ? []
    : pod.containers.filter(({ name }) => canBeKilledByProbe(specOf(definition, name)));
  const troubles = guarded.flatMap((container) => troubleOf(definition, container) ?? []);
  return {
    group: groupOf(definition),
    guarded: guarded.length > 0 || undefined,
    observed: definition.overrides?.observe || undefined,
    troubles: troubles.length > 0 ? troubles : undefined,
  };
}

function groupOf({ namespace, labels, owner }: PodDefinition): string | undefined {
  const label = labels?.[GROUP_LABEL];
  if (label) return `${namespace}/${label}`;
  return owner && `${namespace}/${owner.kind}/${owner.name}`;
}

function canBeKilledByProbe(spec: ContainerSpec): boolean {
  return spec.livenessProbe !== undefined || spec.startupProbe !== undefined;
}

function troubleOf(definition: PodDefinition, state: ContainerState): Trouble | undefined {
  const { name, instance, run } = state;
  const health = run.phase === "running" ? healthOf(run) : undefined;
  const failingSinceMs =
    health?.streaks?.[health.started ? "liveness" : "startup"]?.firstFailedAtMs;
  const verdict = verdictOf(run);
  const permitted = verdict?.stage.name === "rechecking" ? verdict.stage.permittedAtMs : undefined;
  const downSinceMs = permitted ?? state.healingSinceAtMs;
  if (failingSinceMs === undefined && downSinceMs === undefined && !verdict) return undefined;

  const probe = verdict && probeOf(specOf(definition, name), verdict.probe);
  return {
    container: name,
    instance,
    failingSinceMs,
    downSinceMs,
    verdict: probe && {
      asking: isAsking(verdict),
      reachedAtMs: verdict.reachedAtMs,
      periodMs: timingOf(probe).periodMs,
      held: verdict.held,
    },
  };
}
