import { admitDocument } from "../../spec/admit.ts";
import type { PodDefinition } from "../../spec/model.ts";
import type { Story } from "../format/story.ts";

type Spec = Story["spec"];
type Container = Spec["containers"][number];

export const POD = { namespace: "default", name: "web" } as const;

/** Takes the spec through the real admission, so that defaults and validation apply. */
export function definitionOf(
  runtime: Story["runtime"],
  spec: Spec,
  podIP: string,
  annotations: Story["annotations"],
): PodDefinition {
  const filled = mapContainers(spec, (container) => ({
    image: "app",
    command: ["v1"],
    ...container,
  }));
  const document = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { ...POD, annotations },
    spec: filled,
  };
  const { pods, problems } = admitDocument(document, { runtime, node: "node", host: podIP });
  if (pods[0]) return pods[0];
  throw new Error(problems.map(({ field, message }) => `${field}: ${message}`).join("\n"));
}

export function patchContainers(spec: Spec, patches: Record<string, object>): Spec {
  return mapContainers(spec, (container) => patch(container, patches[container.name] ?? {}));
}

/** A field that is set to `null` is removed. */
export function patch<T extends object>(object: T, fields: object): T {
  const entries = Object.entries({ ...object, ...fields });
  return Object.fromEntries(entries.filter(([, value]) => value !== null)) as T;
}

function mapContainers(spec: Spec, change: (container: Container) => Container): Spec {
  const inits = spec.initContainers && { initContainers: spec.initContainers.map(change) };
  return { ...spec, ...inits, containers: spec.containers.map(change) };
}
