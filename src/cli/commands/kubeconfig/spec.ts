import { formats, NAMESPACE, text, toggle } from "../options.ts";
import { type CommandSpec, withOptions } from "../spec.ts";

export const KUBECONFIG: CommandSpec = withOptions({
  name: "kubeconfig",
  summary: "print a config that lets kubectl use the engine; it holds the token",
  connects: true,
  settings: ["read-token", "read-token-file"],
  options: {
    namespace: NAMESPACE,
    name: { kind: text("name"), default: "fleetprobe", help: "what the context is called" },
    "read-only": toggle("use the read-only token"),
    output: formats("yaml", "json"),
  },
  examples: {
    "fleetprobe kubeconfig > kubeconfig": "then: kubectl --kubeconfig kubeconfig get pods",
    "fleetprobe kubeconfig --read-only": "for those who may only look",
  },
  load: () => import("./kubeconfig.ts"),
});
