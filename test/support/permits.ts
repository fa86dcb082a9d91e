import { verdictOf } from "../../src/reducer/queries/container.ts";
import { isAsking } from "../../src/reducer/queries/permits.ts";
import type { PodState } from "../../src/reducer/state.ts";

/** The containers of a pod that wait for the storm guard. */
export function permitRequests({ uid, containers }: PodState) {
  return containers.flatMap(({ name, instance, run }) => {
    const verdict = verdictOf(run);
    return verdict && isAsking(verdict) ? { uid, container: name, instance } : [];
  });
}
