/** Every command. Its code is loaded only when it is run, so that `--help` answers at once. */
import type { SettingName } from "../settings/table.ts";
import type { Invocation } from "./invocation.ts";

export interface CommandSpec {
  readonly name: string;
  readonly summary: string;
  readonly operands?: { readonly usage: string; readonly help: string };
  /** The settings that it has flags for. */
  readonly settings: readonly SettingName[];
  readonly examples: Readonly<Record<string, string>>;
  /** `execute` gives the exit code. */
  load(): Promise<{ execute(invocation: Invocation): Promise<number> }>;
}

const MANIFESTS = 'Kubernetes manifests in YAML or JSON: files, folders, or "-" for stdin';

const PROBING = ["host", "allow-exec", "threads", "max-in-flight", "dns-servers"] as const;
const SERVING = ["listen", "token", "token-file", "per-container-metrics"] as const;
const CONTROLLING = ["restart-confirmation", "action-retention", "max-actions"] as const;

export const COMMANDS: readonly CommandSpec[] = [
  {
    name: "run",
    summary: "probe a fleet and act on its health, until stopped",
    operands: { usage: "[files...]", help: MANIFESTS },
    settings: ["runtime", "node", ...PROBING, ...SERVING, ...CONTROLLING, "output", "log-level"],
    examples: {
      "fleetprobe run pods.yaml": "watch containers that someone else runs",
      "fleetprobe run app/ --runtime process": "start them as local processes",
      "fleetprobe run pods.yaml | jq -c .": "actions and events as JSON lines",
      "fleetprobe run": "start empty, and take pods over the API",
    },
    load: () => import("./run.ts"),
  },
  {
    name: "probe",
    summary: "run each probe once, from here, and exit 1 unless all pass",
    operands: { usage: "<files...>", help: MANIFESTS },
    settings: [...PROBING, "output", "log-level"],
    examples: {
      "fleetprobe probe web.yaml --host 10.2.7.9": "try a manifest on one machine",
      "kubectl get pods -o json | fleetprobe probe -": "probe a cluster's pods",
      "fleetprobe probe app/ --allow-exec -o json": "exec probes too, as JSON lines",
    },
    load: () => import("./probe.ts"),
  },
];
