import type { Queue } from "bullmq";
import {
  type Deliver,
  type Dispatcher,
  type Order,
  type Route,
  START_WITHIN_MS,
} from "../../dispatch/dispatcher.ts";
import { unknownResult } from "../../probes/job.ts";
import type { Link } from "../link.ts";
import type { RunnerReport } from "../roll-call.ts";
import type { View } from "../view.ts";
import { Flights, type Landing } from "./flights.ts";
import { type Batch, type Progress, RESULTS } from "./protocol.ts";
import { openQueue } from "./queues.ts";
import { leastBusy, type Runner, runnersOf } from "./runners.ts";
import { BENCH_MS, Trust } from "./trust.ts";

/** A larger lot is shared among runners. A smaller one is not worth a second job. */
const MAX_BATCH_JOBS = 250;

/** How long past its timeout a result may take. A command waits for its turn to spawn too. */
const RESULT_SLACK_MS = { network: 2000, commands: 5000 } as const;

/** Sends batches as BullMQ jobs, to the queue of a worker or agent that can run them. */
export class QueueDispatcher implements Dispatcher {
  readonly #link: Link;
  readonly #trust = new Trust();
  readonly #flights = new Flights((landing) => this.#score(landing));
  readonly #queues = new Map<string, Queue<Batch>>();
  #runners: Runner[] = [];
  /** The runners that are not benched. */
  #active: Runner[] = [];

  constructor(link: Link) {
    this.#link = link;
    link.mailbox.on(RESULTS, (progress) => this.#onResults(progress));
    link.membership.on("view", (view) => this.#onView(view));
    link.membership.on("down", () => this.#abandon("Redis is away"));
  }

  get workers(): { readonly active: number; readonly benched: number } {
    const count = (runners: Runner[]) => runners.filter(isWorker).length;
    return { active: count(this.#active), benched: count(this.#runners) - count(this.#active) };
  }

  get runners(): RunnerReport[] {
    return this.#runners.map((runner) => ({
      id: runner.id,
      inFlight: runner.load.inFlight.network + runner.load.inFlight.commands,
      benched: !this.#active.includes(runner),
    }));
  }

  capacity(route: Route): number {
    // While we cannot know who is there, probes wait. That is not the same as nowhere to run.
    if (!this.#link.membership.view?.settled) return 1;
    return this.#ableTo(route).reduce((sum, runner) => sum + runner.share[route.kind], 0);
  }

  room(route: Route): number {
    if (!this.#link.membership.view?.settled) return 0;
    return this.#ableTo(route).reduce((sum, runner) => sum + runner.room(route.kind), 0);
  }

  send(route: Route, orders: readonly Order[], deliver: Deliver): void {
    const able = this.#ableTo(route);
    const unsent: Order[] = [];

    for (const [failedOn, waiting] of byLastFailure(orders)) {
      const others = able.filter(({ id }) => id !== failedOn);
      const choices = others.length > 0 ? others : able;
      for (let runner = leastBusy(choices, route.kind); runner && waiting.length > 0; ) {
        const size = Math.min(runner.room(route.kind), MAX_BATCH_JOBS);
        this.#enqueue(runner, route, waiting.splice(0, size), deliver);
        runner = leastBusy(choices, route.kind);
      }
      unsent.push(...waiting);
    }

    if (unsent.length === 0) return;
    const results = unsent.map(({ id }) => unknownResult(id, "overload", "no worker has room"));
    queueMicrotask(() => deliver(results));
  }

  close(): void {
    this.#abandon("fleetprobe is stopping");
  }

  #ableTo(route: Route): Runner[] {
    return this.#active.filter((runner) => runner.canRun(route));
  }

  #enqueue(runner: Runner, route: Route, orders: readonly Order[], deliver: Deliver): void {
    const { clock, membership } = this.#link;
    const { kind } = route;
    const startByMs = clock.redisNow() + START_WITHIN_MS;
    const longestMs = Math.max(...orders.map(({ timeoutMs }) => timeoutMs));
    const lostAtMs = clock.now() + START_WITHIN_MS + longestMs + RESULT_SLACK_MS[kind];
    const unanswered = new Map(orders.map((order) => [order.id, order]));

    const batch = this.#flights.depart({ runner, route, deliver, unanswered, lostAtMs });
    runner.lastTurn = batch;
    this.#queueOf(runner.id)
      .add("probes", { controller: membership.id, batch, kind, startByMs, jobs: orders })
      .catch(() => this.#flights.lose(batch, "Redis did not take the job"));
  }

  #onResults({ batch, started, results }: Progress): void {
    const landing = this.#flights.land(batch, results, started);
    if (!landing) return;
    const { runner, route, deliver } = landing.flight;

    // A result that was on its way when its worker was benched must not stand alone either.
    const checkable = this.#ableTo(route).some((other) => other !== runner);
    const fresh = landing.landed.map(([result]) => result);
    deliver(fresh, { worker: runner.id, checkable });
  }

  #score({ flight: { runner }, landed }: Landing): void {
    const nowMs = this.#link.clock.now();
    const counts = { passes: 0, failures: 0 };
    for (const [result, { failedOn }] of landed) {
      const suspect = failedOn === runner.id ? undefined : failedOn;
      if (result.outcome === "failure") {
        counts.failures++;
      } else if (result.outcome !== "unknown") {
        counts.passes++;
        if (suspect) this.#trust.contradicted(suspect);
      } else if (suspect && result.cause !== "overload") {
        // An overloaded worker is excused: benching it would only overload the rest.
        this.#trust.abstained(runner.id, nowMs);
      }
    }
    this.#trust.reported(runner.id, counts, nowMs);
  }

  #onView({ members, settled }: View): void {
    const { clock, logger } = this.#link;
    const nowMs = clock.now();
    if (!settled) this.#abandon("Redis was away");
    this.#runners = runnersOf(members, this.#runners);

    const workers = this.#runners.filter(isWorker).map(({ id }) => id);
    for (const { worker, why } of this.#trust.review(workers, nowMs)) {
      logger.warn({ worker }, `A worker is benched for ${BENCH_MS / 1000} s: ${why}`);
    }
    this.#active = this.#runners.filter(({ id }) => !this.#trust.isBenched(id, nowMs));

    const live = new Set(this.#runners);
    this.#flights.loseWhere(({ runner }) => !live.has(runner), "its worker has gone");
    this.#flights.loseWhere(({ lostAtMs }) => lostAtMs < nowMs, "its worker did not answer");
    const liveIds = new Set(this.#runners.map(({ id }) => id));
    for (const id of this.#queues.keys()) if (!liveIds.has(id)) this.#closeQueue(id);
  }

  #abandon(why: string): void {
    this.#flights.loseWhere(() => true, why);
    this.#trust.excuseAbstentions();
    // Opened again, a queue writes its settings to a Redis that may have lost them.
    for (const id of this.#queues.keys()) this.#closeQueue(id);
  }

  #queueOf(id: string): Queue<Batch> {
    const queue = this.#queues.get(id) ?? openQueue(this.#link.redis, this.#link.keys, id);
    this.#queues.set(id, queue);
    return queue;
  }

  #closeQueue(id: string): void {
    this.#queues
      .get(id)
      ?.close()
      .catch(() => {});
    this.#queues.delete(id);
  }
}

function isWorker({ profile }: Runner): boolean {
  return profile.abilities.worker;
}

/** Those that have a worker to avoid come first, as they have fewer places to go. */
function byLastFailure(orders: readonly Order[]): [string | undefined, Order[]][] {
  const groups = new Map<string | undefined, Order[]>();
  for (const order of orders) {
    const group = groups.get(order.failedOn);
    if (group) group.push(order);
    else groups.set(order.failedOn, [order]);
  }
  return [...groups].sort(([a], [b]) => Number(a === undefined) - Number(b === undefined));
}
