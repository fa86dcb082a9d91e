import { setImmediate } from "node:timers/promises";
import { coversPod, type Pause } from "../reducer/pauses.ts";
import type { Timer } from "../support/clock.ts";
import type { Controller } from "./controller.ts";
import { SMALL_FLEET } from "./stored-fleet.ts";

/** Pods are reviewed this many at a time, with a turn for the probes in between. */
const SLICE = 500;

/** Keeps the controller's rules at the pauses that are in force, and its pods in line with them. */
export class PauseKeeper {
  readonly #controller: Controller;
  #expiry: Timer | undefined;

  constructor(controller: Controller) {
    this.#controller = controller;
  }

  /** The pauses bind every step from this call on. It resolves once the pods show them. */
  async set(pauses: readonly Pause[]): Promise<void> {
    const controller = this.#controller;
    const { clock, rules } = controller;
    const inForce = pauses.filter(({ expiresAtMs = Infinity }) => expiresAtMs > clock.now());
    controller.rules = { ...rules, pauses: inForce };

    this.#expiry?.cancel();
    const nextMs = Math.min(...inForce.map(({ expiresAtMs = Infinity }) => expiresAtMs));
    this.#expiry = nextMs === Infinity ? undefined : clock.at(nextMs, () => this.set(inForce));

    const changed = [...missingFrom(inForce, rules.pauses), ...missingFrom(rules.pauses, inForce)];
    if (changed.length === 0) return;
    const affected = [...controller.pods()].filter(({ state }) =>
      changed.some((pause) => coversPod(pause, state.definition)),
    );
    for (const [index, pod] of affected.entries()) {
      if (index % SLICE === SLICE - 1) await setImmediate();
      if (controller.find(pod.key) === pod) controller.review(pod, affected.length > SMALL_FLEET);
    }
  }

  close(): void {
    this.#expiry?.cancel();
  }
}

function missingFrom(list: readonly Pause[], pauses: readonly Pause[]): Pause[] {
  const ids = new Set(list.map(({ id }) => id));
  return pauses.filter(({ id }) => !ids.has(id));
}
