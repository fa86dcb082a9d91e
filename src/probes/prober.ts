import { StallMonitor } from "../support/stall.ts";
import { Attempt, type AttemptContext, type OnObserved } from "./attempt.ts";
import { ExecProber } from "./exec.ts";
import type { ProbeJob } from "./job.ts";
import { NameResolver } from "./names/resolver.ts";
import type { NameOptions } from "./names/system.ts";

/** Runs probes of every kind on the calling thread. */
export class Prober {
  readonly #context: AttemptContext;
  readonly #exec = new ExecProber();

  constructor(options: NameOptions = {}) {
    this.#context = { stalls: new StallMonitor(), names: new NameResolver(options) };
  }

  /** Calls back exactly once, perhaps from within this call. */
  probe({ target, timeoutMs }: ProbeJob, onObserved: OnObserved): void {
    if (target.handler !== "exec") {
      new Attempt(this.#context, target, timeoutMs, onObserved).start();
      return;
    }
    const startedAtMs = performance.now();
    void this.#exec
      .probe(target, timeoutMs)
      .then((observation) => onObserved(observation, performance.now() - startedAtMs));
  }

  /** Network probes that are under way still end by their own deadlines. */
  close(): void {
    this.#exec.close();
    this.#context.names.close();
    this.#context.stalls.close();
  }
}
