/** How long a list of 100,000 targets takes to follow, and how long that holds up the main thread. */
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { targetList } from "../spec/targets/lists.ts";
import { folderWith, listOf, Server } from "../support/cli.ts";
import { logged } from "../support/deployment.ts";
import { startRedisServer } from "../support/redis.ts";
import { withTargets } from "./targets.ts";

const TARGETS = 100_000;
const PROBE = { livenessProbe: { httpGet: {}, periodSeconds: 120 } };
const PING_EVERY_MS = 20;
const CHANGED = /^TargetList web: [\d,]+ targets/;

export function benchTargetLists(mode: "embedded" | "redis") {
  return withTargets(async ({ http }) => {
    const cleanUps: (() => unknown)[] = [];
    const scope = { after: (cleanUp) => cleanUps.unshift(cleanUp) };
    try {
      const list = listOf([targetList({ csv: { file: "hosts.csv" } }, PROBE)]);
      const folder = folderWith(scope, { "list.json": list, "hosts.csv": csvOf(0, http) });
      const args = ["run", folder, "--listen", "127.0.0.1:0", "-o", "none"];
      if (mode === "redis") {
        const redis = await startRedisServer();
        scope.after(() => redis.stop());
        args.push("--redis", redis.url);
        await new Server(scope, args).ready();
      }
      const server = await new Server(scope, args).ready();
      const publish = (targets: number) => () => {
        writeFileSync(join(folder, ".next"), csvOf(targets, http));
        renameSync(join(folder, ".next"), join(folder, "hosts.csv"));
      };
      return {
        [`add ${TARGETS}`]: await measure(server, publish(TARGETS)),
        "add 1": await measure(server, publish(TARGETS + 1)),
        "remove 40%": await measure(server, publish(TARGETS * 0.6)),
      };
    } finally {
      for (const cleanUp of cleanUps) await cleanUp();
    }
  });
}

function csvOf(targets: number, ports: number[]): string {
  const row = (_, index: number) => `host-${index},127.0.0.1,${ports[index % ports.length]}\n`;
  return `name,address,port\n${Array.from({ length: targets }, row).join("")}`;
}

/** The slowest answer of /healthz shows the longest that the main thread was held. */
async function measure(server: Server, change: () => void) {
  const [changesBefore, before] = [logged(server, CHANGED).length, await usageOf(server)];
  change();
  const beganAtMs = performance.now();
  let slowestMs = 0;
  while (logged(server, CHANGED).length === changesBefore) {
    const askedAtMs = performance.now();
    await (await server.request("GET", "/healthz")).text();
    slowestMs = Math.max(slowestMs, performance.now() - askedAtMs);
    await sleep(PING_EVERY_MS);
  }
  const seconds = (performance.now() - beganAtMs) / 1000;
  const after = await usageOf(server);
  return {
    seconds: Number(seconds.toFixed(1)),
    "CPU seconds": Number((after.cpuSeconds - before.cpuSeconds).toFixed(1)),
    "slowest /healthz, ms": Math.round(slowestMs),
    "heap, MB": Math.round(after.heapBytes / 1e6),
  };
}

async function usageOf(server: Server) {
  const text = await (await server.request("GET", "/metrics")).text();
  const read = (name: string) => Number(new RegExp(`^${name} (.+)$`, "m").exec(text)?.[1]);
  return {
    cpuSeconds: read("process_cpu_seconds_total"),
    heapBytes: read("nodejs_heap_size_used_bytes"),
  };
}
