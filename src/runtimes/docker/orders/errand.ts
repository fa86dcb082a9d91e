/** One restart or stop, from the first look at the container until it is done or given up. */
import type { ContainerSpec } from "../../../spec/model.ts";
import { messageOf } from "../../../support/errors.ts";
import type { RuntimeHost, RuntimeOrder } from "../../adopted.ts";
import type { Container } from "../containers/container.ts";
import type { Watch } from "../containers/watch.ts";
import { DaemonError, type DockerClient } from "../daemon/client.ts";
import { type Inspection, isRunning, runIdOf } from "../daemon/objects.ts";
import { pause } from "../pause.ts";
import type { ContainerProber } from "../probes/prober.ts";

const FIRST_RETRY_MS = 1000;

/** Well within the time that a restart is waited for, which each try renews. */
const MAX_RETRY_MS = 20_000;

/** A container that still runs this long past its grace period is judged afresh. */
const STALE_AFTER_MS = 60_000;

/** How far our idea of the daemon's time can be off, and an event lag behind its call. */
const CLOCK_SLACK_MS = 1500;

/** As in Kubernetes, a hook that uses up the grace period still leaves this much for the signal. */
const MIN_GRACE_AFTER_HOOK_SECONDS = 2;

const NEVER_SENT = ["ENOENT", "ECONNREFUSED", "EACCES", "ENOTFOUND", "UND_ERR_CONNECT_TIMEOUT"];

export interface ErrandContext {
  readonly client: DockerClient;
  readonly watch: Watch;
  readonly prober: ContainerProber;
  readonly host: RuntimeHost;
  readonly closing: AbortSignal;
}

export class Errand {
  readonly #context: ErrandContext;
  readonly #order: RuntimeOrder;
  readonly #container: Container;
  readonly #spec: ContainerSpec | undefined;
  readonly #staleAtMs: number;
  #graceSeconds: number;
  #hasRunHook = false;
  /** Set once a call or hook of ours may have stopped it. Stop signals up to this time are our own. */
  #oursUntilMs: number | undefined;
  /** The daemon goes on with a call whose answer we did not get, until this time at the latest. */
  #underWayUntilMs = 0;

  constructor(
    context: ErrandContext,
    order: RuntimeOrder,
    container: Container,
    spec?: ContainerSpec,
  ) {
    this.#context = context;
    this.#order = order;
    this.#container = container;
    this.#spec = spec;
    this.#graceSeconds = order.gracePeriodSeconds;
    this.#staleAtMs = performance.now() + order.gracePeriodSeconds * 1000 + STALE_AFTER_MS;
  }

  /** Resolves to whether a call of ours brought about what was ordered. */
  async run(): Promise<boolean> {
    const { closing } = this.#context;
    for (let failures = 0; !closing.aborted; failures++) {
      try {
        return await this.#try();
      } catch (error) {
        if (closing.aborted) break;
        const mayBeHalfDone = this.#oursUntilMs !== undefined && this.#order.type === "restart";
        const retrying = mayBeHalfDone || performance.now() < this.#staleAtMs;
        await this.#say(messageOf(error), retrying);
        if (!retrying) break;
      }
      await pause(Math.min(FIRST_RETRY_MS * 2 ** failures, MAX_RETRY_MS), closing);
    }
    return false;
  }

  async #try(): Promise<boolean> {
    const { watch, client } = this.#context;
    if (watch.trouble) throw new DaemonError(watch.trouble);

    // Docker would start a stopped container, and restart one that has just been restarted.
    const seen = await this.#container.refresh();
    if (!seen) return false;
    if (runIdOf(seen) !== this.#order.containerId) return this.#oursUntilMs !== undefined;
    if (this.#order.type === "stop" && !seen.State.Running) return false;

    const objection = this.#objectionTo(seen);
    if (objection) {
      await this.#say(objection, false);
      return false;
    }
    if (isRunning(seen) && client.now() < this.#underWayUntilMs) {
      throw new DaemonError("Docker has not answered, and may still be stopping the container");
    }
    if (await this.#runHook(seen)) return this.#try();

    await this.#call();
    await this.#container.refresh();
    return true;
  }

  #objectionTo(seen: Inspection): string | undefined {
    const { type, reason, containerId = "" } = this.#order;
    const isFirst = this.#oursUntilMs === undefined;
    if (type === "stop" || (reason === "ManualRestart" && isFirst)) return undefined;

    if (isFirst) {
      // Only a failed start leaves an error: an earlier fleetprobe got half-way with this order.
      const isHalfDone = !seen.State.Running && seen.State.Error !== "" && reason === undefined;
      if (isHalfDone) return undefined;
      return this.#container.offLimits(containerId, this.#context.client.now());
    }
    if (seen.State.Paused) return "the container is paused";
    if (isRunning(seen) && performance.now() > this.#staleAtMs) {
      return "Docker has not stopped it, and its verdict is stale by now";
    }
    const isByHand = this.#container.stopSignalAtMs > (this.#oursUntilMs ?? -Infinity);
    return isByHand ? "someone else has stopped the container" : undefined;
  }

  /** Resolves to whether there was one to run, after which the container needs another look. */
  async #runHook(seen: Inspection): Promise<boolean> {
    const canRun = isRunning(seen) && !seen.State.Paused && this.#graceSeconds > 0;
    if (this.#hasRunHook || !this.#spec?.lifecycle?.preStop || !canRun) return false;
    this.#hasRunHook = true;
    // A hook such as `nginx -s quit` ends the container, which must not be taken for a stop by hand.
    this.#oursUntilMs = this.#container.stopSignalAtMs;

    const beganAtMs = performance.now();
    const graceMs = this.#graceSeconds * 1000;
    const problem = await this.#context.prober.preStop(this.#container, this.#spec, graceMs);
    const spentSeconds = Math.floor((performance.now() - beganAtMs) / 1000);
    this.#graceSeconds = Math.max(this.#graceSeconds - spentSeconds, MIN_GRACE_AFTER_HOOK_SECONDS);
    if (problem) await this.#warn("FailedPreStopHook", `PreStopHook failed: ${problem}`);
    return true;
  }

  /** One call, which the daemon sees through even if we die. It sends the container's own signal. */
  async #call(): Promise<void> {
    const { client } = this.#context;
    const path = `/containers/${this.#container.id}/${this.#order.type}`;
    const extraMs = this.#graceSeconds * 1000;
    const sentAtMs = client.now();
    try {
      await client.send({ method: "POST", path, query: { t: this.#graceSeconds }, extraMs });
      this.#oursUntilMs = client.now() + CLOCK_SLACK_MS;
    } catch (error) {
      const { status, code = "" } = error as DaemonError;
      if (status !== undefined && status >= 500) {
        this.#oursUntilMs = client.now() + CLOCK_SLACK_MS;
      } else if (status === undefined && !NEVER_SENT.includes(code)) {
        this.#underWayUntilMs = sentAtMs + extraMs + CLOCK_SLACK_MS;
        this.#oursUntilMs = this.#underWayUntilMs;
      }
      throw error;
    }
  }

  async #say(message: string, retrying: boolean): Promise<void> {
    const { type, id: actionId, container } = this.#order;
    if (type === "stop") return this.#warn("RuntimeNotice", `Stopping it failed: ${message}`);
    return this.#request({ type: "setback", container, actionId, message, retrying });
  }

  #warn(reason: "FailedPreStopHook" | "RuntimeNotice", message: string): Promise<void> {
    const { container } = this.#order;
    return this.#request({ type: "notice", container, severity: "Warning", reason, message });
  }

  /** A fleet that cannot be told must not keep a container down. */
  async #request(request: Parameters<RuntimeHost["request"]>[1]): Promise<void> {
    const { namespace, pod: name } = this.#order;
    await this.#context.host.request({ namespace, name }, request).catch(() => {});
  }
}
