import type { PodRef } from "../../spec/model.ts";
import { UserError } from "../../support/errors.ts";

const POD_WORDS = ["pod", "pods", "po"];

/** Kubernetes' rule for names, loosely. It keeps ".." and the like out of paths. */
const NAME = /^[a-z\d][a-z\d.-]{0,252}$/;

/** Takes `NAME`, `NAMESPACE/NAME` as fleetprobe prints it, and kubectl's `pod/NAME` and `pod NAME`. */
export function podsNamed(operands: readonly string[], namespace = "default"): PodRef[] {
  const names = POD_WORDS.includes(operands[0] ?? "") ? operands.slice(1) : operands;
  return names.map((written) => {
    const parts = written.split("/");
    if (parts.length > 1 && POD_WORDS.includes(parts[0] ?? "")) parts.shift();
    if (parts.length > 2 || !parts.every((part) => NAME.test(part))) {
      const shown = JSON.stringify(written);
      throw new UserError(`${shown} is not the name of a pod; write NAME or NAMESPACE/NAME`);
    }
    const [first = "", second] = parts;
    return second === undefined ? { namespace, name: first } : { namespace: first, name: second };
  });
}

export function onePodNamed(operands: readonly string[], namespace?: string): PodRef {
  const [pod, ...others] = podsNamed(operands, namespace);
  if (pod && others.length === 0) return pod;
  throw new UserError('name one pod; "fleetprobe get pods -A" lists them');
}
