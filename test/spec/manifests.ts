import type { Admission, AdmissionContext } from "../../src/spec/admission.ts";

export const EXTERNAL: AdmissionContext = { runtime: "external", node: "vm-1", host: "127.0.0.1" };
export const PROCESS: AdmissionContext = { runtime: "process", node: "vm-1", host: "127.0.0.1" };

export const TCP = { tcpSocket: { port: 80 } };

export function specWith(container: object = {}, spec: object = {}): object {
  return { containers: [{ name: "app", image: "app", ...container }], ...spec };
}

export function podWith(container: object = {}, spec: object = {}, name = "web"): object {
  return { apiVersion: "v1", kind: "Pod", metadata: { name }, spec: specWith(container, spec) };
}

export function deployment(replicas: unknown, container: object = {}): object {
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    spec: { replicas, template: { spec: specWith(container) } },
  };
}

export function namesOf({ pods }: Admission): string[] {
  return pods.map(({ name }) => name);
}

export function rulesOf({ problems }: Admission): string[] {
  return problems.map(({ severity, rule }) => `${severity} ${rule}`);
}
