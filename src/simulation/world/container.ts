import type { HookName, ProbeKind } from "../../spec/model.ts";
import type { Conduct, Outcome, Outcomes } from "../format/story.ts";
import type { Stage } from "./stage.ts";

const KILLED = 137;

/** One run of a simulated container. It begins when it is made. */
export class SimulatedContainer {
  readonly run: number;
  readonly conduct: Conduct;
  exitCode: number | undefined;
  onExit: (exitCode: number) => void = () => {};
  readonly #stage: Stage;
  readonly #label: string;
  readonly #startedAtMs: number;
  #signalledAtMs: number | undefined;

  constructor(stage: Stage, name: string, run: number, command: readonly string[] = []) {
    const behaviour = stage.story.behaviour[name];
    this.run = run;
    this.conduct = { ...behaviour, ...behaviour?.runs?.[run] };
    this.#stage = stage;
    this.#label = `${name}#${run}`;
    this.#startedAtMs = stage.clock.now();

    const { cannotStart, exitsAfter = Infinity, exitCode = 0 } = this.conduct;
    if (cannotStart) this.exitCode = 128;
    this.#log(cannotStart ? "cannot start" : ["starts", ...command].join(" "));
    this.#after(exitsAfter, () => this.#exit(exitCode));
  }

  signal(): void {
    if (this.exitCode !== undefined || this.#signalledAtMs !== undefined) return;
    this.#signalledAtMs = this.#stage.clock.now();
    this.#log("is signalled");
    this.#after(this.conduct.stopsAfter ?? 0, () => this.#exit(this.conduct.stopCode ?? 0));
  }

  kill(): void {
    this.#after(0, () => {
      this.#log("is killed");
      this.#exit(KILLED);
    });
  }

  runHook(hook: HookName, onEnd: (failed: boolean) => void): void {
    const { takes = 0, fails = false } = this.conduct[hook] ?? {};
    this.#log(`${hook} begins`);
    this.#after(takes, () => {
      this.#log(`${hook} ends`);
      onEnd(fails);
    });
  }

  answer(kind: ProbeKind): Outcome {
    if (this.exitCode !== undefined) return "fail";
    const nowMs = this.#stage.clock.now();
    const draining = this.conduct.onceSignalled?.[kind];
    if (draining && this.#signalledAtMs !== undefined) {
      return outcomeAt(draining, nowMs - this.#signalledAtMs);
    }
    return outcomeAt(this.conduct[kind] ?? "pass", nowMs - this.#startedAtMs);
  }

  #exit(exitCode: number): void {
    this.exitCode = exitCode;
    this.#log(`exits ${exitCode}`);
    this.onExit(exitCode);
  }

  /** Nothing that a container has planned outlives it. */
  #after(seconds: number, callback: () => void): void {
    this.#stage.clock.after(seconds * 1000, () => {
      if (this.exitCode === undefined) callback();
    });
  }

  #log(text: string): void {
    this.#stage.log(`${this.#label} ${text}`);
  }
}

function outcomeAt(outcomes: Outcomes, ageMs: number): Outcome {
  if (typeof outcomes === "string") return outcomes;
  const begun = Object.entries(outcomes).filter(([from]) => Number(from) * 1000 <= ageMs);
  return begun.sort(([a], [b]) => Number(a) - Number(b)).at(-1)?.[1] ?? "pass";
}
