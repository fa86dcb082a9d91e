/** The real engine on a Redis of its own, with one healthy pod and one that a test can make sick. */
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { folderWith, listOf, podOf, type Server, startRun } from "../../support/cli.ts";
import { type RedisServer, startRedisServer } from "../../support/redis.ts";

export interface Fleet {
  readonly redis: RedisServer;
  readonly engine: Server;
  /** Makes the pod named `sick` fail its probes. */
  sicken(): void;
  /** A GET of this, with a pod's name added, heals that pod. */
  readonly healUrl: string;
  /** The pods that were healed in that way. */
  readonly healed: readonly string[];
  /** Waits until the engine has counted a restart of `sick`, which is ready again. */
  untilRestarted(): Promise<unknown>;
}

export async function startFleet(t: TestContext): Promise<Fleet> {
  const failing = new Set<string>();
  const healed: string[] = [];
  const target = createServer(({ url = "" }, response) => {
    const [, route, pod = ""] = url.split("/");
    if (route === "heal") {
      failing.delete(pod);
      healed.push(pod);
    }
    response.writeHead(failing.has(pod) ? 500 : 200).end();
  });
  await once(target.listen(0, "127.0.0.1"), "listening");
  t.after(() => void target.close());
  const { port } = target.address() as AddressInfo;

  const pods = ["healthy", "sick"].map((name) => {
    const httpGet = { host: "127.0.0.1", port, path: `/health/${name}` };
    const livenessProbe = { httpGet, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 1 };
    return podOf(name, { livenessProbe });
  });
  const file = join(folderWith(t, { "pods.json": listOf(pods) }), "pods.json");
  const redis = await startRedisServer();
  t.after(() => redis.stop());
  const engine = await startRun(t, [file, "--redis", redis.url]);

  async function isRestarted(): Promise<boolean> {
    const [status] = (await engine.pod("sick")).status.containerStatuses;
    return status?.restartCount === 1 && status.ready;
  }
  await engine.until(
    "both pods",
    async () => (await redis.client.hlen("fleetprobe:summaries")) === 2,
  );

  return {
    redis,
    engine,
    sicken: () => void failing.add("sick"),
    healUrl: `http://127.0.0.1:${port}/heal/`,
    healed,
    untilRestarted: () => engine.until("the restart to be counted", isRestarted),
  };
}
