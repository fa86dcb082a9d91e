import { Worker } from "bullmq";
import type { Redis } from "ioredis";
import type { Link } from "../../cluster/link.ts";
import { type ProbeResult, unknownResult } from "../../probes/job.ts";
import type { Abilities } from "../../spec/placement.ts";
import { createRedis } from "../../store/redis/connection.ts";
import { START_WITHIN_MS } from "../dispatcher.ts";
import type { Capacity } from "../limits.ts";
import type { ProbePool } from "../pool.ts";
import { type Batch, RESULTS } from "./protocol.ts";

export interface ConsumerOptions {
  readonly link: Link;
  readonly pool: ProbePool;
  readonly abilities: Abilities;
  readonly capacity: Capacity;
  onResults(results: readonly ProbeResult[]): void;
}

/** Takes batches from this process's queue into its pool, and streams the results back. */
export class QueueConsumer {
  readonly #options: ConsumerOptions;
  readonly #connection: Redis;
  readonly #worker: Worker<Batch>;
  readonly #inFlight = { network: 0, commands: 0 };

  constructor(options: ConsumerOptions) {
    const { target, keys, membership } = options.link;
    this.#options = options;
    // BullMQ waits out an outage by itself, and needs a connection that lets it.
    this.#connection = createRedis(target, {
      maxRetriesPerRequest: null,
      enableOfflineQueue: true,
      autoResendUnfulfilledCommands: true,
    });
    // A job is done once its probes are in the pool, so a slow probe holds up no later batch.
    this.#worker = new Worker<Batch>(membership.id, async ({ data }) => this.#take(data), {
      connection: this.#connection,
      prefix: keys.queues,
      skipVersionCheck: true,
      skipLockRenewal: true,
      maxStalledCount: 0,
    });
    // The link tells of an outage once, for the whole process.
    this.#worker.on("error", () => {});
  }

  get inFlight(): number {
    return this.#inFlight.network + this.#inFlight.commands;
  }

  /** It does not wait for BullMQ, which would wait for a Redis that is away. */
  close(): void {
    this.#worker.close(true).catch(() => {});
    this.#connection.disconnect();
  }

  #take(batch: Batch): void {
    const { link, pool, capacity } = this.#options;
    const { kind, jobs } = batch;
    const answer = (results: readonly ProbeResult[]) => {
      this.#options.onResults(results);
      void link.mailbox.send(batch.controller, RESULTS, { batch: batch.batch, results });
    };

    if (!this.#mayRun(batch)) {
      answer(jobs.map(({ id }) => unknownResult(id, "setup", "this host may not run commands")));
      return;
    }
    const leftMs = Math.min(batch.startByMs - link.clock.now(), START_WITHIN_MS);
    const room = leftMs > 0 ? Math.max(capacity[kind] - this.#inFlight[kind], 0) : 0;
    const [taken, shed] = [jobs.slice(0, room), jobs.slice(room)];

    if (shed.length > 0) {
      answer(shed.map(({ id }) => unknownResult(id, "overload", "it could not start in time")));
    }
    this.#inFlight[kind] += taken.length;
    pool.run(taken, leftMs, (results) => {
      this.#inFlight[kind] -= results.length;
      answer(results);
    });
  }

  /** Controllers know who may run what, but the host that would run a command has the last word. */
  #mayRun({ jobs }: Batch): boolean {
    const { allowExec, runtime } = this.#options.abilities;
    const hasCommand = jobs.some(({ target }) => target.handler === "exec");
    return !hasCommand || allowExec || runtime === "process";
  }
}
