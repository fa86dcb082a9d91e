import { START_WITHIN_MS } from "../../dispatch/dispatcher.ts";
import type { Capacity } from "../../dispatch/limits.ts";
import type { ProbeRunner } from "../../dispatch/pool/pool.ts";
import type { WorkerMetrics } from "../../metrics/worker-metrics.ts";
import { type ProbeResult, unknownResult } from "../../probes/job.ts";
import type { Abilities } from "../../spec/placement.ts";
import type { Link } from "../link.ts";
import { type Batch, RESULTS } from "./protocol.ts";
import { takeJobs } from "./queues.ts";

export interface ConsumerOptions {
  readonly link: Link;
  readonly pool: ProbeRunner;
  readonly abilities: Abilities;
  readonly capacity: Capacity;
  readonly metrics: WorkerMetrics;
}

/** Takes batches from this process's queue into its pool, and streams the results back. */
export class QueueConsumer {
  readonly #options: ConsumerOptions;
  readonly #inFlight = { network: 0, commands: 0 };
  #stopTaking: (() => void) | undefined;
  #isClosed = false;

  constructor(options: ConsumerOptions) {
    this.#options = options;
    // The link finds out within seconds that Redis has gone silent or moved, and BullMQ may not.
    options.link.membership
      .on("down", () => this.#pause())
      .on("view", () => {
        if (!this.#isClosed) this.#stopTaking ??= takeJobs(options.link, (job) => this.#take(job));
      });
  }

  get inFlight(): Capacity {
    return this.#inFlight;
  }

  close(): void {
    this.#isClosed = true;
    this.#pause();
  }

  #pause(): void {
    this.#stopTaking?.();
    this.#stopTaking = undefined;
  }

  #take(batch: Batch): void {
    const { link, pool, capacity, metrics } = this.#options;
    const { kind, jobs } = batch;
    const probeKinds = new Map(jobs.map(({ id, probe }) => [id, probe]));
    const answer = (results: readonly ProbeResult[], started = results.length) => {
      for (const result of results) metrics.probeFinished(probeKinds.get(result.id), result);
      void link.mailbox.send(batch.controller, RESULTS, { batch: batch.batch, started, results });
    };

    if (!this.#mayRun(batch)) {
      answer(jobs.map(({ id }) => unknownResult(id, "setup", "this host may not run commands")));
      return;
    }
    const leftMs = Math.min(batch.startByMs - link.clock.redisNow(), START_WITHIN_MS);
    metrics.batchTaken(START_WITHIN_MS - leftMs);
    const room = leftMs > 0 ? Math.max(capacity[kind] - this.#inFlight[kind], 0) : 0;
    const [taken, shed] = [jobs.slice(0, room), jobs.slice(room)];

    if (shed.length > 0) {
      answer(shed.map(({ id }) => unknownResult(id, "overload", "it could not start in time")));
    }
    this.#inFlight[kind] += taken.length;
    pool.run(taken, leftMs, (results, started) => {
      this.#inFlight[kind] -= results.length;
      answer(results, started);
    });
  }

  /** Controllers know who may run what, but the host that would run a command has the last word. */
  #mayRun({ jobs }: Batch): boolean {
    const { allowExec, runtime } = this.#options.abilities;
    const hasCommand = jobs.some(({ target }) => target.handler === "exec");
    return !hasCommand || allowExec || runtime === "process";
  }
}
