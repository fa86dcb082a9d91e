import type { BodyCheck } from "../../spec/probe-options.ts";
import { SideThread } from "../../support/side-thread.ts";
import type { Observation } from "../job.ts";
import { type Deferred, unknown } from "../observation.ts";
import { type Body, isPacked, MAX_CHECKED_BYTES } from "./body.ts";
import { type CompiledCheck, compileBodyChecks, judgeBody } from "./body-checks.ts";
import { type BodyTask, TOO_BUSY } from "./body-task.ts";

/** A millisecond or two, at worst. */
const MAX_STEPS_IN_PLACE = 2 ** 16;
const MAX_WAITING_BODIES = 1000;
const MAX_WAIT_MS = 2000;
const IDLE_MS = 120_000;

export type JudgeBody = (body: Body) => Observation | Deferred;

/**
 * Runs body checks, and gives the slow ones to a thread of their own. On the probe thread they
 * would count as a stall, which turns every other probe's timeout into `unknown`.
 */
export class BodyJudge {
  readonly #thread = new SideThread<BodyTask, Observation>({
    worker: "judge-body",
    idleMs: IDLE_MS,
  });

  judgeFor(checks: readonly BodyCheck[], mayQuote: boolean): JudgeBody {
    const compiled = compileBodyChecks(checks);
    return (body) => {
      if (this.#thread.isClosed || stepsOf(compiled, body) <= MAX_STEPS_IN_PLACE) {
        return judgeBody(compiled, body, mayQuote);
      }
      const task = { checks, body, mayQuote, startByMs: Date.now() + MAX_WAIT_MS };
      return { outcome: "deferred", verdict: this.#judgeApart(task) };
    };
  }

  close(): void {
    this.#thread.close().catch(() => {});
  }

  async #judgeApart(task: BodyTask): Promise<Observation> {
    if (this.#thread.waiting >= MAX_WAITING_BODIES) return TOO_BUSY;
    try {
      return await this.#thread.run(task);
    } catch {
      return unknown("lost", "the thread that matches patterns ended");
    }
  }
}

function stepsOf(checks: readonly CompiledCheck[], body: Body): number {
  const characters = isPacked(body) ? MAX_CHECKED_BYTES : body.bytes.length;
  return checks.reduce((steps, { pattern }) => steps + characters * (pattern?.size ?? 0), 0);
}
