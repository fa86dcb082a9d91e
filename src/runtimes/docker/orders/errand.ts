/** One restart or stop, from the first look at the container until it is done or given up. */
import type { ContainerSpec } from "../../../spec/model.ts";
import { messageOf } from "../../../support/errors.ts";
import type { RuntimeHost, RuntimeOrder } from "../../adopted.ts";
import type { Container } from "../containers/container.ts";
import { DaemonError } from "../daemon/client.ts";
import { type Inspection, isRunning, runIdOf } from "../daemon/objects.ts";
import { pause } from "../pause.ts";
import { verdictOf } from "../probes/healthcheck.ts";
import { Attempts, hasFailedToStart } from "./attempts.ts";
import { STOPPED_AGAIN, StopCall } from "./call.ts";
import type { OrderContext } from "./context.ts";
import { runPreStop } from "./pre-stop.ts";

const FIRST_RETRY_MS = 1000;

/** Well within the time that a restart is waited for, which each try renews. */
const MAX_RETRY_MS = 20_000;

/** A container that still runs this long past its grace period is judged afresh. */
const STALE_AFTER_MS = 60_000;

/** As in Kubernetes, a hook that uses up the grace period still leaves this much for the signal. */
const MIN_GRACE_AFTER_HOOK_SECONDS = 2;

export class Errand {
  readonly #context: OrderContext;
  readonly #order: RuntimeOrder;
  readonly #container: Container;
  readonly #spec: ContainerSpec | undefined;
  readonly #staleAtMs: number;
  readonly #attempts: Attempts;
  #graceSeconds: number;
  #hasRunHook = false;

  constructor(
    context: OrderContext,
    order: RuntimeOrder,
    container: Container,
    spec?: ContainerSpec,
  ) {
    this.#context = context;
    this.#order = order;
    this.#container = container;
    this.#spec = spec;
    this.#attempts = new Attempts(container);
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
        const mayBeHalfDone = this.#attempts.mayHaveStoppedIt && this.#order.type === "restart";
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
    if (runIdOf(seen) !== this.#order.containerId) return this.#attempts.mayHaveStoppedIt;
    if (this.#order.type === "stop" && !seen.State.Running) return false;

    if (this.#attempts.isUnderWay(seen, client.now())) {
      throw new DaemonError("Docker has not answered, and may still be stopping the container");
    }
    const objection = this.#objectionTo(seen);
    if (objection) {
      await this.#say(objection, false);
      return false;
    }
    return (await this.#runHook(seen)) ? this.#try() : this.#call(seen);
  }

  async #call(seen: Inspection): Promise<boolean> {
    const { type } = this.#order;
    const call = new StopCall(this.#context, seen, this.#graceSeconds);
    await call.send(type).catch((error) => {
      this.#attempts.noteFailure(call, error, this.#context.client.now());
      throw error;
    });
    // If this look fails, the next event or listing makes up for it.
    await this.#container.refresh().catch(() => {});
    if (type === "stop" || this.#attempts.hasLostCall || !(await call.hasUndoneStop())) return true;

    await this.#warn("RuntimeNotice", STOPPED_AGAIN);
    await call.send("stop").catch((error) => this.#warnOfFailedStop(messageOf(error)));
    return false;
  }

  #objectionTo(seen: Inspection): string | undefined {
    const { type, reason, containerId = "" } = this.#order;
    const isFirst = !this.#attempts.mayHaveStoppedIt;
    if (type === "stop" || (reason === "ManualRestart" && isFirst)) return undefined;

    if (this.#hasRecovered(seen)) return "Docker reports it healthy again";

    if (isFirst) {
      // An earlier fleetprobe got half-way with this order.
      if (reason === undefined && hasFailedToStart(seen)) return undefined;
      return this.#container.offLimits(containerId, this.#context.client.now());
    }
    if (seen.State.Paused) return "the container is paused";
    if (isRunning(seen) && performance.now() > this.#staleAtMs) {
      return "Docker has not stopped it, and its verdict is stale by now";
    }
    return this.#attempts.isStoppedByHand(seen)
      ? "someone else has stopped the container"
      : undefined;
  }

  /** An order can be a minute old by the time that the daemon takes it, with nothing done yet. */
  #hasRecovered(seen: Inspection): boolean {
    const isByHealthcheck =
      this.#order.reason === "LivenessFailed" && this.#spec?.livenessProbe?.healthcheck === "alone";
    const isUntouched = !this.#hasRunHook && this.#container.stopSignalAtMs === -Infinity;
    return (
      isByHealthcheck && isUntouched && isRunning(seen) && verdictOf(seen).outcome === "success"
    );
  }

  /** Resolves to whether there was one to run, after which the container needs another look. */
  async #runHook(seen: Inspection): Promise<boolean> {
    const canRun = isRunning(seen) && !seen.State.Paused && this.#graceSeconds > 0;
    if (this.#hasRunHook || !this.#spec?.lifecycle?.preStop || !canRun) return false;
    this.#hasRunHook = true;
    this.#attempts.noteHook();

    const beganAtMs = performance.now();
    const graceMs = this.#graceSeconds * 1000;
    const problem = await runPreStop(this.#context, this.#container, this.#spec, graceMs);
    // A timer can fire a hair early, and a sleep of one second must not count as none.
    const spentSeconds = Math.round((performance.now() - beganAtMs) / 1000);
    this.#graceSeconds = Math.max(this.#graceSeconds - spentSeconds, MIN_GRACE_AFTER_HOOK_SECONDS);
    if (problem) await this.#warn("FailedPreStopHook", `PreStopHook failed: ${problem}`);
    return true;
  }

  async #say(message: string, retrying: boolean): Promise<void> {
    const { type, id: actionId, container } = this.#order;
    if (type === "stop") return this.#warnOfFailedStop(message);
    return this.#request({ type: "setback", container, actionId, message, retrying });
  }

  #warnOfFailedStop(message: string): Promise<void> {
    return this.#warn("RuntimeNotice", `Stopping it failed: ${message}`);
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
