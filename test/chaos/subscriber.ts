/** A subscriber in plain Redis commands, which restarts a target by curing it. */
import { setTimeout as sleep } from "node:timers/promises";
import type { ChainableCommander, Redis } from "ioredis";
import type { Action } from "../../src/reducer/effects.ts";
import type { PodSummary } from "../../src/status/types.ts";
import { createRedis } from "../../src/store/redis/connection.ts";
import type { Target } from "./targets.ts";

const POLL_MS = 50;

export type Notice = "gap" | "epoch";

type Meta = [epoch: string | null, restoredEpoch: string | null, newest: string | null];

export class Subscriber {
  /** What it has read from the stream, and each time that it found it had to list again. */
  readonly actions: Action[] = [];
  readonly notices: Notice[] = [];
  /** The pod of each restart that it has carried out, by the action's id. */
  readonly restarts = new Map<string, string>();
  /** Whether each pod is ready, as far as it knows. */
  readonly ready = new Map<string, boolean>();
  /** The `performance.now()` at which it last knew of every action. */
  caughtUpAt = 0;

  readonly #redis: Redis;
  readonly #targets: ReadonlyMap<string, Target>;
  readonly #unsentReports: string[] = [];
  #cursor: { epoch: string | null; number: number } | undefined;
  #reading: Promise<void> | undefined;
  #isPaused = false;

  constructor(url: string, targets: ReadonlyMap<string, Target>) {
    this.#redis = createRedis({ url, prefix: "" });
    this.#targets = targets;
  }

  resume(): void {
    this.#isPaused = false;
    this.#reading ??= this.#keepReading();
  }

  async pause(): Promise<void> {
    this.#isPaused = true;
    await this.#reading;
    this.#reading = undefined;
  }

  async close(): Promise<void> {
    this.#redis.disconnect();
    await this.pause();
  }

  async #keepReading(): Promise<void> {
    for (; !this.#isPaused; await sleep(POLL_MS)) {
      await (this.#cursor ? this.#follow(this.#cursor) : this.#list());
      await this.#sendReports();
    }
  }

  async #list(): Promise<void> {
    const reply = await this.#withMeta<string[]>((multi) => multi.hvals("fleetprobe:summaries"));
    if (!reply) return;
    const [[epoch, restoredEpoch, newest], rows] = reply;
    if (!epoch || epoch !== restoredEpoch) return;

    this.ready.clear();
    for (const row of rows) {
      const { name, ready, pendingActions = [] } = JSON.parse(row) as PodSummary;
      this.ready.set(name, ready);
      for (const { type, id } of pendingActions) if (type === "restart") this.#restart(name, id);
    }
    this.#cursor = { epoch, number: Number(newest) };
  }

  async #follow(cursor: { epoch: string | null; number: number }): Promise<void> {
    const askedAt = performance.now();
    const nextId = () => `${cursor.epoch}-${cursor.number + 1}`;
    const reply = await this.#withMeta<[string, string[]][]>((multi) =>
      multi.xrange("fleetprobe:actions", nextId(), "+"),
    );
    if (!reply) return;
    const [[epoch, , newest], entries] = reply;

    for (const [id, [, json = ""]] of entries) {
      if (id !== nextId()) break;
      cursor.number++;
      this.#take(JSON.parse(json) as Action);
    }
    if (epoch !== cursor.epoch || cursor.number > Number(newest)) this.#notice("epoch");
    else if (cursor.number < Number(newest)) this.#notice("gap");
    else this.caughtUpAt = askedAt;
  }

  #notice(notice: Notice): void {
    this.notices.push(notice);
    this.#cursor = undefined;
  }

  #take(action: Action): void {
    const { type, pod, id } = action;
    this.actions.push(action);
    if (type === "restart") this.#restart(pod, id);
    if (type === "ready" || type === "unready") this.ready.set(pod, type === "ready");
  }

  /** A restart that is asked for again is only reported again: Redis may have lost the report. */
  #restart(pod: string, actionId: string): void {
    const target = this.#targets.get(pod);
    if (target && !this.restarts.has(actionId)) target.sickness = undefined;
    this.restarts.set(actionId, pod);
    const report = { v: 1, type: "started", namespace: "default", pod, container: "app", actionId };
    this.#unsentReports.push(JSON.stringify(report));
  }

  async #sendReports(): Promise<void> {
    for (const report of this.#unsentReports.splice(0)) {
      await this.#redis
        .xadd("fleetprobe:reports", "*", "json", report)
        .catch(() => this.#unsentReports.push(report));
    }
  }

  /** Reads in one step with the epoch and the stream's head. Gives nothing while Redis is away. */
  async #withMeta<T>(
    read: (multi: ChainableCommander) => ChainableCommander,
  ): Promise<[Meta, T] | undefined> {
    const meta = this.#redis.multi().hmget("fleetprobe:meta", "epoch", "restoredEpoch", "actions");
    const replies = await read(meta)
      .exec()
      .catch(() => null);
    if (!replies || replies.some(([error]) => error)) return undefined;
    return replies.map(([, value]) => value) as [Meta, T];
  }
}
