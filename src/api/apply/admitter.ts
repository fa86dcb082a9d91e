import { setImmediate } from "node:timers/promises";
import type { Logger } from "pino";
import type { Piscina } from "piscina";
import type { PodDefinition } from "../../spec/model.ts";
import { codeOf, UnavailableError } from "../../support/errors.ts";
import { packagePath } from "../../support/package.ts";
import { ApiError, type Cause, invalid } from "../http/status.ts";
import type { Batch, BatchResult } from "./admit-batch.ts";

/** The thread stays for a run of calls, and then gives its memory back. */
const IDLE_MS = 10_000;
const MAX_HEAP_MB = 1024;

/** Validates batches of manifests off the main thread, where they would make probes late. */
export class BatchAdmitter {
  readonly #logger: Logger;
  #pool?: Promise<Piscina<Batch, BatchResult>>;
  #closed = false;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  /** Throws an `ApiError` unless every manifest is valid. */
  async admit(batch: Batch): Promise<{ pods: PodDefinition[]; warnings: Cause[] }> {
    const result = await this.#run(batch);
    if (result.type === "refused") throw new ApiError(result.reason, result.message);
    if (result.type === "invalid") throw invalid({ kind: "List" }, result.errors);

    const pods: PodDefinition[] = [];
    for (const slice of result.slices) {
      pods.push(...(JSON.parse(slice) as PodDefinition[]));
      await setImmediate();
    }
    return { pods, warnings: result.warnings };
  }

  async close(): Promise<void> {
    this.#closed = true;
    await (await this.#pool)?.destroy();
  }

  async #run(batch: Batch): Promise<BatchResult> {
    try {
      if (!this.#closed) this.#pool ??= this.#startPool();
      const pool = await this.#pool;
      if (pool && !this.#closed) return await pool.run(batch);
    } catch (error) {
      if (codeOf(error) === "ERR_WORKER_OUT_OF_MEMORY") {
        throw new ApiError("RequestEntityTooLarge", "the body expands to too much; split it");
      }
      if (!this.#closed) throw error;
    }
    throw new UnavailableError("the server is shutting down");
  }

  async #startPool(): Promise<Piscina<Batch, BatchResult>> {
    const { Piscina } = await import("piscina");
    const pool = new Piscina<Batch, BatchResult>({
      filename: packagePath("dist", "src", "api", "apply", "admit-batch.js"),
      // The thread runs built code. An inherited TypeScript loader would load its modules twice.
      execArgv: [],
      minThreads: 0,
      maxThreads: 1,
      idleTimeout: IDLE_MS,
      recordTiming: false,
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    });
    pool.on("error", (error) => this.#logger.warn({ err: error }, "the validation thread failed"));
    return pool;
  }
}
