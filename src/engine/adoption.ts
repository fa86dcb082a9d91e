/** Joins an adopted runtime to the fleet. It needs only `Fleet`, so it is the same on Redis. */
import type { Logger } from "pino";
import type { Fleet } from "../controller/fleet/fleet.ts";
import type { Action } from "../reducer/effects.ts";
import type { AdoptedRuntime, RuntimeHost, RuntimeOrder } from "../runtimes/adopted.ts";
import type { PodSummary } from "../status/types.ts";
import type { EntryId } from "../store/feed.ts";
import { type Clock, waitUntil } from "../support/clock.ts";
import { messageOf, UnavailableError } from "../support/errors.ts";

const RETRY_MS = 500;

/** An order comes twice only around a fresh listing, which shows none that has been answered. */
const MAX_REMEMBERED_ORDERS = 10_000;

export interface AdoptionOptions {
  readonly runtime: AdoptedRuntime;
  readonly fleet: Fleet;
  readonly clock: Clock;
  readonly logger: Logger;
  /** The time that an order's `expiresAt` goes by. After Redis' clock jumps, `clock` lags it. */
  storeNowMs(): number;
  isOurs(pod: Pick<PodSummary, "runtime" | "node">): boolean;
}

export class Adoption {
  readonly #options: AdoptionOptions;
  readonly #host: RuntimeHost;
  readonly #handedOver = new Set<string>();
  readonly #closing = new AbortController();

  constructor(options: AdoptionOptions) {
    this.#options = options;
    this.#host = hostOf(options);
    this.#run().catch((error) => {
      if (!this.#closing.signal.aborted) options.logger.error({ err: error }, "the runtime failed");
    });
  }

  /** It never rejects, because the rest of the engine has to stop all the same. */
  async close(): Promise<void> {
    const { runtime, logger } = this.#options;
    this.#closing.abort();
    try {
      await runtime.close?.();
    } catch (error) {
      logger.error({ err: error }, "the runtime failed to close");
    }
  }

  async #run(): Promise<void> {
    const { runtime, clock } = this.#options;
    const { signal } = this.#closing;
    await runtime.open?.(this.#host);
    while (!signal.aborted) {
      try {
        await this.#follow(await this.#handOverPending());
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
      }
      await waitUntil(clock, clock.now() + RETRY_MS, signal);
    }
  }

  /** Gives the place in the actions from which nothing is missed. */
  async #handOverPending(): Promise<EntryId> {
    const { items, actionsHead } = await listOurs(this.#options);
    for (const { namespace, name, pendingActions = [] } of items) {
      for (const pending of pendingActions) this.#handOver({ ...pending, namespace, pod: name });
    }
    return actionsHead;
  }

  /** Ends when actions may have been missed. */
  async #follow(after: EntryId): Promise<void> {
    const { fleet, isOurs } = this.#options;
    for await (const items of fleet.actions.follow(after, this.#closing.signal)) {
      for (const item of items) {
        if (item.type !== "entry") return;
        if (isOrder(item.value) && isOurs(item.value)) this.#handOver(item.value);
      }
    }
  }

  #handOver(order: Expiring<RuntimeOrder>): void {
    const isOver = this.#options.storeNowMs() > Date.parse(order.expiresAt);
    if (isOver || this.#handedOver.has(order.id) || this.#closing.signal.aborted) return;
    this.#handedOver.add(order.id);
    const [oldest = order.id] = this.#handedOver;
    if (this.#handedOver.size > MAX_REMEMBERED_ORDERS) this.#handedOver.delete(oldest);
    void this.#carryOut(order);
  }

  async #carryOut(order: RuntimeOrder): Promise<void> {
    const { runtime, logger } = this.#options;
    const { id: actionId, namespace, pod, container } = order;
    try {
      await runtime.carryOut(order, this.#host);
    } catch (error) {
      if (this.#closing.signal.aborted) return;
      const message = messageOf(error);
      logger.error(
        { namespace, pod },
        `The runtime could not ${order.type} a container: ${message}`,
      );
      const setback = { type: "setback", container, actionId, message, retrying: false } as const;
      // If this is lost as well, the action's expiry comes to the same.
      await this.#host.request({ namespace, name: pod }, setback).catch(() => {});
    }
  }
}

type Expiring<T> = T & { readonly expiresAt: string };

function isOrder(action: Action): action is Expiring<Action & RuntimeOrder> {
  return action.expiresAt !== undefined;
}

function listOurs({ fleet, isOurs }: AdoptionOptions): ReturnType<Fleet["summaries"]> {
  return fleet.summaries({ limit: Infinity, filter: isOurs });
}

function hostOf(options: AdoptionOptions): RuntimeHost {
  const { fleet } = options;
  const request: RuntimeHost["request"] = async (pod, asked) => {
    const result = await fleet.request(pod, asked);
    return result.outcome === "refused" ? result.message : undefined;
  };
  return {
    request,
    async report(report) {
      const pod = { namespace: report.namespace, name: report.pod };
      await request(pod, { type: "report", report: { v: 1, ...report } });
    },
    async adopt(pod) {
      const [result] = await fleet.apply([pod], "apply");
      return result?.outcome === "refused" ? result.message : undefined;
    },
    async pods() {
      const { items } = await listOurs(options);
      return items.map(({ namespace, name }) => ({ namespace, name }));
    },
    async standingOf(pod) {
      const { status } = (await fleet.get(pod)) ?? {};
      if (!status) return undefined;
      return {
        ready: status.containerStatuses.every(({ ready }) => ready),
        containerId: status.containerStatuses[0]?.containerID,
        paused: status.pauses !== undefined,
      };
    },
  };
}
