import { z } from "zod";
import { EXPECTATIONS } from "./expectations.ts";
import { containerNames, STORY } from "./story.ts";

const SCENARIO = STORY.extend({
  name: z.string().min(1),
  /** The cases of Kubernetes' end-to-end suites that it restates. */
  upstream: z.string().optional(),
  /** It is played once under each of these pod restart policies. */
  policies: z
    .array(z.enum(["Always", "OnFailure", "Never"]))
    .min(1)
    .optional(),
  /** It is played again with its containers as sidecars, beside a `main` that just runs. */
  alsoAsSidecar: z.boolean().default(false),
  expect: EXPECTATIONS,
}).superRefine((scenario, context) => {
  const complain = (message: string) => context.addIssue({ code: "custom", message });
  const updates = scenario.timeline.flatMap((step) => ("update" in step ? step.update : []));
  for (const name of [scenario.behaviour, ...updates].flatMap(Object.keys)) {
    if (!containerNames(scenario).includes(name)) complain(`the pod has no container "${name}"`);
  }
  if (scenario.timeline.some(({ at }) => at > scenario.runFor)) complain("it ends too soon");
});

export type Scenario = z.infer<typeof SCENARIO>;

/** Gives one scenario for each way that the document is to be played. */
export function parseScenario(document: unknown): Scenario[] {
  const { data, error } = SCENARIO.safeParse(document);
  if (error) throw new Error(`${Object(document).name}:\n${z.prettifyError(error)}`);
  return [data, ...(data.alsoAsSidecar ? [asSidecar(data)] : [])].flatMap(underEachPolicy);
}

function asSidecar(scenario: Scenario): Scenario {
  const { name, spec } = scenario;
  const sidecars = spec.containers.map((container) => ({ ...container, restartPolicy: "Always" }));
  const initContainers = [...(spec.initContainers ?? []), ...sidecars];
  const containers = [{ name: "main" }];
  return { ...scenario, name: `${name} (sidecar)`, spec: { ...spec, initContainers, containers } };
}

function underEachPolicy(scenario: Scenario): Scenario[] {
  const { name, spec, policies } = scenario;
  if (!policies) return [scenario];
  return policies.map((restartPolicy) => ({
    ...scenario,
    name: `${name} (${restartPolicy})`,
    spec: { ...spec, restartPolicy },
  }));
}
