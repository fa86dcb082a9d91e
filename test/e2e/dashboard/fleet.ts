/** A small fleet with something for every part of the dashboard. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { folderWith, listOf, podOf, type Server, startRun } from "../../support/cli.ts";
import { PODS } from "../../support/deployment.ts";
import { startWebTarget } from "../../support/targets.ts";

export const READ_TOKEN = "token-that-only-reads";
export const QUIET_PODS = 120;

/** Closes the tags that it could be inside, and is too long for a narrow screen. */
export const MARKUP = `</samp></span>"><img src=x onerror=alert(1)><script>alert(2)</script>${"W".repeat(120)}`;

export interface Fleet {
  readonly engine: Server;
  /** The probe of `talker` says `MARKUP` in red and fails, through a restart and into back-off. */
  failTalkerTwice(): Promise<void>;
  /** As a subscriber does, when it has carried out the pod's restart. */
  confirmRestart(pod: string): Promise<void>;
}

export async function startFleet(t: TestContext, flags: readonly string[]): Promise<Fleet> {
  const { port } = await startWebTarget(t);
  const folder = folderWith(t);
  const broken = join(folder, "broken");
  const timing = { periodSeconds: 1, timeoutSeconds: 20, failureThreshold: 2 };
  const getting = (path: string) => ({ livenessProbe: { httpGet: { port, path }, ...timing } });
  const command = ["sh", "-c", '[ ! -e "$0" ] || { cat "$0"; exit 1; }', broken];

  const pods = [
    podOf("talker", { livenessProbe: { exec: { command }, ...timing } }),
    podOf("steady", getting("/")),
    ...replicas("stormy", 4, getting("/status/500")),
    ...replicas("quiet", QUIET_PODS, {}),
  ];
  writeFileSync(join(folder, "pods.json"), listOf(pods));
  // Long waits, so that what is held stays held for as long as the test takes.
  const patience = [
    "--backoff-first",
    "5m",
    "--restart-confirmation",
    "10m",
    "--guard-down-time",
    "10m",
  ];
  const args = [join(folder, "pods.json"), "--allow-exec", ...patience, ...flags];
  const engine = await startRun(t, args, { env: { FLEETPROBE_READ_TOKEN: READ_TOKEN } });

  async function confirmRestart(pod: string): Promise<void> {
    const { id } = await engine.action({ type: "restart", pod });
    const report = { v: 1, type: "started", container: "app", actionId: id };
    await engine.request("POST", `${PODS}/${pod}/reports`, report);
  }

  async function failTalkerTwice(): Promise<void> {
    writeFileSync(broken, `\x1b[31m${MARKUP}\x1b[0m`);
    await confirmRestart("talker");
    await engine.event("talker", { reason: "BackOff" });
    // Otherwise later results would push these out while a slow browser looks for them.
    await engine.request("POST", "/apis/fleetprobe/v1/pauses", { pod: "talker", what: "probing" });
  }

  return { engine, confirmRestart, failTalkerTwice };
}

function replicas(group: string, count: number, container: object): object[] {
  return Array.from({ length: count }, (_, index) => {
    const metadata = { name: `${group}-${index}`, labels: { "fleetprobe/group": group } };
    return { ...podOf(metadata.name, container), metadata };
  });
}
