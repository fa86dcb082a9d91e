/** Starts the commands of a fleet that shares a Redis. */
import type { TestContext } from "node:test";
import type { ServingCommand } from "../../src/cli/commands/serve/roles.ts";
import type { PodObject } from "../../src/status/types.ts";
import { jsonLines, podOf, Server } from "./cli.ts";
import { type RedisServer, type RedisServerOptions, startRedisServer } from "./redis.ts";

export const PODS = "/api/v1/namespaces/default/pods";

export async function redisFor(t: TestContext, options?: RedisServerOptions): Promise<RedisServer> {
  const server = await startRedisServer(options);
  t.after(() => server.stop());
  return server;
}

/** Listens on a free port. It does not wait for the process to be ready. */
export function launch(
  t: TestContext,
  command: ServingCommand,
  redisUrl: string,
  ...args: readonly string[]
): Server {
  const env = { FLEETPROBE_REDIS: redisUrl };
  return new Server(t, [command, "--listen", "127.0.0.1:0", ...args], { env });
}

export async function stopGracefully(server: Server): Promise<number | null> {
  server.child.kill("SIGTERM");
  return (await server.ended).code;
}

export function logged(server: Server, pattern: RegExp): string[] {
  const messages = jsonLines<{ msg: string }>(server.stderr).map(({ msg }) => msg);
  return messages.filter((message) => pattern.test(message));
}

/** A pod that is ready for as long as the port answers. */
export function webPod(name: string, port: number, timeoutSeconds = 20): object {
  const timing = { periodSeconds: 1, timeoutSeconds, failureThreshold: 1 };
  return podOf(name, { readinessProbe: { httpGet: { host: "127.0.0.1", port }, ...timing } });
}

export function podWhen(
  server: Server,
  name: string,
  check: (pod: PodObject) => boolean,
): Promise<PodObject> {
  return server.until(`pod ${name} to pass ${check}`, async () => {
    const pod = await server.pod(name).catch(() => undefined);
    return pod && check(pod) && pod;
  });
}

export function isReady({ status }: PodObject): boolean {
  return status.conditions.some(({ type, status }) => type === "Ready" && status === "True");
}

export async function namesListedBy(server: Server): Promise<string[]> {
  const { items } = (await (await server.request("GET", PODS)).json()) as { items: PodObject[] };
  return items.map(({ metadata }) => metadata.name);
}
