import type { Deliver, Dispatcher, Order, Route } from "../../dispatch/dispatcher.ts";
import type { Observation } from "../../probes/job.ts";
import type { ProbePlan } from "../../reducer/queries/probes.ts";
import type { Outcome } from "../format/story.ts";
import type { SimulatedContainer } from "./container.ts";
import type { Stage } from "./stage.ts";

const CAPACITY = 1000;

const OBSERVATIONS: Readonly<Record<Outcome, Observation>> = {
  pass: { outcome: "success", message: "" },
  fail: { outcome: "failure", message: "broken" },
  warn: { outcome: "warning", message: "Probe terminated redirects, Response body: moved" },
  hang: { outcome: "failure", message: "timed out", timedOut: true },
  unknown: { outcome: "unknown", message: "the resolver does not answer", cause: "resolver" },
  lost: { outcome: "unknown", message: "the thread died", cause: "lost" },
};

export interface Targets {
  planOf(order: Order): ProbePlan;
  containerOf(name: string): SimulatedContainer | undefined;
}

/** Answers each probe as its container behaves: at once, or at the timeout if it hangs. */
export class SimulatedDispatcher implements Dispatcher {
  readonly #stage: Stage;
  readonly #targets: Targets;

  constructor(stage: Stage, targets: Targets) {
    this.#stage = stage;
    this.#targets = targets;
  }

  capacity(): number {
    return CAPACITY;
  }

  room(): number {
    return CAPACITY;
  }

  send(_route: Route, orders: readonly Order[], deliver: Deliver): void {
    const { story, clock, log } = this.#stage;
    const workers = Object.keys(story.workers);

    for (const order of orders) {
      const { container, instance, kind, address } = this.#targets.planOf(order);
      const worker = workers.find((name) => name !== order.failedOn) ?? (workers[0] as string);
      const answer = this.#targets.containerOf(container.name)?.answer(kind) ?? "pass";
      const outcome = story.workers[worker] === "blind" ? "fail" : answer;
      log(`${container.name}#${instance} ${kind} ${outcome} on ${worker} at ${address}`);

      const durationMs = outcome === "hang" ? order.timeoutMs : 0;
      const result = { ...OBSERVATIONS[outcome], id: order.id, durationMs };
      clock.after(durationMs, () => deliver([result], { worker, checkable: workers.length > 1 }));
    }
  }
}
