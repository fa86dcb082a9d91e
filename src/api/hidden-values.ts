/** The read-only token is for screens on walls, so it gets pods without what may be a credential. */
import type { PodAsRead } from "../controller/fleet/fleet.ts";
import { isMapping } from "../spec/kubernetes/fields.ts";
import { LAST_APPLIED, VALUES_HIDDEN_ANNOTATION } from "../spec/model.ts";
import { HIDDEN } from "../status/secrets.ts";

export function withValuesHidden(pod: PodAsRead): PodAsRead {
  const { [LAST_APPLIED]: _, ...shown } = pod.metadata.annotations ?? {};
  const annotations = { ...shown, [VALUES_HIDDEN_ANNOTATION]: "true" };
  const spec = JSON.parse(JSON.stringify(pod.spec, hidden));
  return { ...pod, metadata: { ...pod.metadata, annotations }, spec };
}

/** It goes by a field's name, and so also reaches the parts of a spec that have no effect here. */
function hidden(field: string, value: unknown): unknown {
  if (field === "httpGet" && isMapping(value)) {
    const path = String(value.path ?? "/").replace(/\?.*/s, `?${HIDDEN}`);
    return { ...value, path, body: value.body ? HIDDEN : undefined };
  }
  if (!Array.isArray(value)) return value;
  switch (field) {
    case "env":
    case "httpHeaders":
      return value.map((named) => (named?.value ? { ...named, value: HIDDEN } : named));
    case "command":
      return value.map((word, index) => (index === 0 ? word : HIDDEN));
    case "args":
      return value.map(() => HIDDEN);
    default:
      return value;
  }
}
