import type { Action } from "../../reducer/effects.ts";
import type { Report } from "../../reducer/inputs.ts";
import { allContainers } from "../../spec/model.ts";
import { SimulatedContainer } from "./container.ts";
import type { Stage } from "./stage.ts";

export type ReportBody = Omit<Report, "v" | "namespace" | "pod">;

/** Owns external containers. They all run from the start, whether or not it heeds any action. */
export class SimulatedSubscriber {
  readonly #stage: Stage;
  readonly #report: (report: ReportBody) => void;
  readonly #latest = new Map<string, SimulatedContainer>();

  constructor(stage: Stage, report: (report: ReportBody) => void) {
    this.#stage = stage;
    this.#report = report;
    for (const { name } of allContainers(stage.story.pod.spec)) this.#start(name);
  }

  find(name: string): SimulatedContainer | undefined {
    return this.#latest.get(name);
  }

  onAction({ type, id: actionId, container: name, gracePeriodSeconds = 0 }: Action): void {
    const container = this.find(name);
    if (!this.#stage.story.subscriber || !container) return;
    if (type !== "restart" && type !== "stop") return;

    container.onExit = (exitCode) => {
      this.#report({ type: "exited", container: name, actionId, exitCode });
      if (type === "stop") return;
      this.#start(name);
      this.#report({ type: "started", container: name, actionId });
    };
    if (container.exitCode !== undefined) {
      const { exitCode } = container;
      this.#stage.clock.after(0, () => container.onExit(exitCode));
    }
    container.signal();
    this.#stage.clock.after(gracePeriodSeconds * 1000, () => container.kill());
  }

  #start(name: string): void {
    const run = (this.find(name)?.run ?? 0) + 1;
    this.#latest.set(name, new SimulatedContainer(this.#stage, name, run));
  }
}
