import type { Deliver, Dispatcher, Order, Route } from "../../dispatch/dispatcher.ts";
import type { Observation } from "../../probes/job.ts";
import type { ProbePlan } from "../../reducer/queries/probes.ts";
import { dockerWaitMs } from "../../spec/compose/pod.ts";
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
const UNDECIDED: Answer = { outcome: "lost", durationMs: 0 };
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
    const { story, clock } = this.#stage;
    const workers = Object.keys(story.workers);

    for (const order of orders) {
      const plan = this.#targets.planOf(order);
      const target = this.#targets.containerOf(plan.container.name);
      const worker = workers.find((name) => name !== order.failedOn) ?? (workers[0] as string);
      const run = () => this.#run(plan, target, worker, order.timeoutMs);
      const land = ({ outcome, durationMs }: Answer) => {
        const result = { id: order.id, durationMs, ...OBSERVATIONS[outcome] };
        deliver([result], { worker, checkable: workers.length > 1 });
      };

      if (target && plan.probe.healthcheck === "alone") {
        const dueAfter = (endMs: number) =>
          endMs + dockerWaitMs(plan.probe, plan.kind, endMs - plan.startedAtMs);
        target.healthcheck.read(plan.kind, dueAfter, run, land);
      } else {
        const answer = run();
        clock.after(answer.durationMs, () => land(answer));
      }
    }
  }

  #run(
    plan: ProbePlan,
    target: SimulatedContainer | undefined,
    worker: string,
    timeoutMs: number,
  ): Answer {
    const { story, log } = this.#stage;
    const {
      container: { name: container },
      instance,
      kind: probe,
      address,
    } = plan;
    const isHealthcheck = plan.probe.healthcheck === "alone";
    // Docker ends its checks with the container.
    if (isHealthcheck && target?.exitCode !== undefined) return UNDECIDED;

    const answer =
      story.workers[worker] === "blind" ? BLIND : (target?.answer(probe, timeoutMs) ?? PASS);
    log({ type: "probe", container, instance, probe, isHealthcheck, answer, worker, address });
    return answer;
  }
}
