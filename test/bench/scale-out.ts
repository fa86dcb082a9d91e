/** What a probe costs each process of a deployment. The controller and Redis limit scaling out. */
import { setTimeout as sleep } from "node:timers/promises";
import { folderWith, listOf, podOf, Server } from "../support/cli.ts";
import { startRedisServer } from "../support/redis.ts";
import { withTargets } from "./targets.ts";

const PODS = 10_000;
const PERIOD_SECONDS = 2;
const WARM_UP_MS = 10_000;
const MEASURE_MS = 15_000;

export function benchScaleOut() {
  return withTargets(async ({ http }) => {
    const redis = await startRedisServer();
    const cleanUps = [() => redis.stop()];
    const scope = { after: (cleanUp) => cleanUps.unshift(cleanUp) };
    try {
      const flags = ["--redis", redis.url, "--listen", "127.0.0.1:0"];
      const folder = folderWith(scope, { "fleet.json": fleetOn(http) });
      const worker = await new Server(scope, ["worker", ...flags]).ready();
      const controller = await new Server(scope, ["controller", folder, ...flags]).ready();
      return await measure(controller, worker, redis.client);
    } finally {
      for (const cleanUp of cleanUps) await cleanUp();
    }
  });
}

function fleetOn(ports: number[]): string {
  const pods = Array.from({ length: PODS }, (_, index) => {
    const httpGet = { host: "127.0.0.1", port: ports[index % ports.length] };
    return podOf(`pod-${index}`, { livenessProbe: { httpGet, periodSeconds: PERIOD_SECONDS } });
  });
  return listOf(pods);
}

async function measure(controller: Server, worker: Server, redis) {
  const sample = async () => ({
    probes: await metric(
      controller,
      'prober_probe_total{probe_type="Liveness",result="successful"}',
    ),
    controller: await metric(controller, "process_cpu_seconds_total"),
    worker: await metric(worker, "process_cpu_seconds_total"),
    redis: sum(await redis.info("cpu"), /^used_cpu_(?:sys|user):([\d.]+)/gm),
  });
  await sleep(WARM_UP_MS);
  const before = await sample();
  await sleep(MEASURE_MS);
  const after = await sample();

  const probes = after.probes - before.probes;
  const rowOf = (role: string) => ({
    "CPU µs a probe": Number((((after[role] - before[role]) * 1e6) / probes).toFixed(1)),
    "at probes a second": Math.round((probes * 1000) / MEASURE_MS),
  });
  return { controller: rowOf("controller"), worker: rowOf("worker"), redis: rowOf("redis") };
}

async function metric(server: Server, series: string): Promise<number> {
  const lines = (await (await server.request("GET", "/metrics")).text()).split("\n");
  return Number(lines.find((line) => line.startsWith(`${series} `))?.slice(series.length));
}

function sum(text: string, pattern: RegExp): number {
  return [...text.matchAll(pattern)].reduce((total, [, value]) => total + Number(value), 0);
}
