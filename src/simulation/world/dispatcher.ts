import type { Deliver, Dispatcher, Order, Route } from "../../dispatch/dispatcher.ts";
import type { Observation } from "../../probes/job.ts";
import type { ProbePlan } from "../../reducer/queries/probes.ts";
import type { Outcome } from "../format/story.ts";
import type { Answer } from "../journal.ts";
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

const PASS: Answer = { outcome: "pass", durationMs: 0 };
const BLIND: Answer = { outcome: "fail", durationMs: 0, excuse: "blind worker" };

export interface Targets {
  planOf(order: Order): ProbePlan;
  containerOf(name: string): SimulatedContainer | undefined;
}

/** Answers each probe as its container behaves. */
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
      const target = this.#targets.containerOf(container.name);
      const answer =
        story.workers[worker] === "blind" ? BLIND : (target?.answer(kind, order.timeoutMs) ?? PASS);
      log({
        type: "probe",
        container: container.name,
        instance,
        probe: kind,
        answer,
        worker,
        address,
      });

      const { outcome, durationMs } = answer;
      const result = { id: order.id, durationMs, ...OBSERVATIONS[outcome] };
      clock.after(durationMs, () => deliver([result], { worker, checkable: workers.length > 1 }));
    }
  }
}
