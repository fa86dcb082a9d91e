import type { Style } from "../../support/text.ts";

const ON_ITS_WAY = /^(Running|Pending|ContainerCreating|PodInitializing|Terminating|Init:\d)/;

/** The colour of a pod that is not ready, by kubectl's STATUS column. */
export function unreadyStyle(status: string): Style {
  if (status === "Completed") return "dim";
  return ON_ITS_WAY.test(status) ? "yellow" : "red";
}
