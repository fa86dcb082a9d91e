/** The processes of the chaos tests: two controllers and two workers, when nothing is wrong. */

import type { TestContext } from "node:test";
import { pathToFileURL } from "node:url";
import { SHARDS } from "../../src/store/shards.ts";
import { packagePath } from "../../src/support/package.ts";
import { type CliOptions, Server } from "../support/cli.ts";
import { eventually, type Look } from "../support/eventually.ts";

export type Role = "controller" | "worker";

const PROCESSES_PER_ROLE = 2;
const POLL_MS = 100;

/** Has a process load one of the files in `preloads/` first. */
export function preloading(name: string, env: Readonly<Record<string, string>> = {}): CliOptions {
  const file = pathToFileURL(packagePath(`test/chaos/preloads/${name}.mjs`));
  return { env: { ...env, NODE_OPTIONS: `--import=${file}` } };
}

export class Deployment {
  readonly #t: TestContext;
  readonly #url: string;
  readonly #controllerArgs: readonly string[];
  readonly #live = new Map<Server, Role>();

  constructor(t: TestContext, url: string, controllerArgs: readonly string[]) {
    this.#t = t;
    this.#url = url;
    this.#controllerArgs = controllerArgs;
  }

  get controllers(): Server[] {
    return this.#inRole("controller");
  }

  get workers(): Server[] {
    return this.#inRole("worker");
  }

  start(role: Role, options?: CliOptions): Promise<Server> {
    const own = role === "controller" ? this.#controllerArgs : [];
    const args = [role, "--redis", this.#url, "--listen", "127.0.0.1:0", ...own];
    const server = new Server(this.#t, args, options);
    this.#live.set(server, role);
    return server.ready();
  }

  async end(server: Server, signal: "SIGKILL" | "SIGTERM"): Promise<number | null> {
    this.#live.delete(server);
    server.child.kill(signal);
    return (await server.ended).code;
  }

  /** Starts whatever is missing, and waits until the work is shared evenly again. */
  async makeWhole(): Promise<void> {
    const missing = (["controller", "worker"] as const).flatMap((role) =>
      Array<Role>(PROCESSES_PER_ROLE - this.#inRole(role).length).fill(role),
    );
    await Promise.all(missing.map((role) => this.start(role)));
    await this.untilReady(true);
    await this.untilGauge("fleetprobe_shards", SHARDS / PROCESSES_PER_ROLE);
    await this.untilGauge('fleetprobe_workers{state="active"}', PROCESSES_PER_ROLE);
  }

  async untilReady(ready: boolean): Promise<void> {
    for (const server of this.#live.keys()) {
      const isSo = async () => (await server.request("GET", "/readyz")).ok === ready;
      await this.until(`/readyz to ${ready ? "pass" : "fail"}`, isSo);
    }
  }

  async untilGauge(name: string, value: number, controllers = this.controllers): Promise<void> {
    for (const controller of controllers) {
      await this.until(`${name} to be ${value}`, async () => {
        const metrics = await (await controller.request("GET", "/metrics")).text();
        return metrics.includes(`\n${name} ${value}\n`);
      });
    }
  }

  /** If the wait is in vain, the error has the end of every log. */
  until<T>(what: string, look: Look<T>): Promise<T> {
    return eventually(what, look, { everyMs: POLL_MS, evidence: () => this.#logs() });
  }

  #logs(): string {
    return [...this.#live].map(([{ stderr }, role]) => `${role}:\n${stderr.slice(-1500)}`).join("");
  }

  #inRole(role: Role): Server[] {
    return [...this.#live.keys()].filter((server) => this.#live.get(server) === role);
  }
}
