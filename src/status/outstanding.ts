import { addressOf } from "../reducer/queries/container.ts";
import { unreadyContainers } from "../reducer/queries/pod.ts";
import type { PodState } from "../reducer/state.ts";
import { pendingAction } from "./container-status.ts";
import type { PodSummary } from "./types.ts";

/** What a subscriber that has missed actions needs to know in their place. */
export function outstandingOf(
  pod: PodState,
): Pick<PodSummary, "unreadyContainers" | "pendingActions"> {
  const unready = unreadyContainers(pod).map(({ name }) => name);
  const pending = pod.containers.flatMap((state) => {
    const action = pendingAction(state.run);
    const { name: container, instance } = state;
    const { containerId } = pod.definition;
    const address = addressOf(pod.definition, state);
    return action
      ? { ...action, container, instance, address, ...(containerId && { containerId }) }
      : [];
  });
  return {
    unreadyContainers: unready.length > 0 ? unready : undefined,
    pendingActions: pending.length > 0 ? pending : undefined,
  };
}
