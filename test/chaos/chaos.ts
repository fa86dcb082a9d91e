/** A fleet on a real deployment, taken through one fault after another. `CHAOS_SEED` replays a run. */
import assert from "node:assert/strict";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Server } from "../support/cli.ts";
import { auditPods, auditSubscriber, type Census, takeCensus } from "./audit.ts";
import { Deployment } from "./deployment.ts";
import { Dice } from "./dice.ts";
import { type Notice, Subscriber } from "./subscriber.ts";
import { type Sickness, startTargets, type Target } from "./targets.ts";

/** The sick get up to this long before the fault, so it meets them at any stage of an incident. */
const MAX_HEAD_START_MS = 2000;

export interface Fault {
  readonly name: string;
  /** Redis loses entries that the subscriber has not read, and this is how it must find out. */
  readonly notice?: Notice;
  /** Processes that it ends are replaced afterwards. */
  strike(chaos: Chaos, t: TestContext): Promise<void>;
}

/** Runs each fault as a subtest, and stops at the first that fails. */
export async function runChaos(
  t: TestContext,
  setup: { readonly url: string; readonly controllerArgs?: readonly string[] },
  faults: readonly Fault[],
): Promise<void> {
  const dice = new Dice();
  t.diagnostic(`replay with CHAOS_SEED=${dice.seed}`);
  const deployment = new Deployment(t, setup.url, setup.controllerArgs ?? []);
  const [targets] = await Promise.all([startTargets(t, dice), deployment.makeWhole()]);
  const subscriber = new Subscriber(setup.url, targets);
  t.after(() => subscriber.close());

  const chaos = new Chaos(dice, deployment, targets, subscriber);
  await chaos.begin();
  for (const fault of faults) {
    let survived = false;
    await t.test(fault.name, async (subtest) => {
      await chaos.suffer(fault, subtest);
      survived = true;
    });
    assert.ok(survived, `"${fault.name}" ended the run; replay it with CHAOS_SEED=${dice.seed}`);
  }
}

export class Chaos {
  readonly dice: Dice;
  readonly deployment: Deployment;
  readonly subscriber: Subscriber;
  readonly targets: readonly Target[];
  /** A second incident of one target would wait out a back-off. */
  readonly #neverSick: Set<Target>;
  /** Those that fell sick around the current fault. */
  readonly #sick = new Map<string, Sickness>();
  #census: Census = new Map();

  constructor(dice: Dice, of: Deployment, targets: Map<string, Target>, subscriber: Subscriber) {
    this.dice = dice;
    this.deployment = of;
    this.subscriber = subscriber;
    this.targets = [...targets.values()];
    this.#neverSick = new Set(this.targets.filter(({ isBrisk }) => isBrisk));
  }

  /** Any of them answers for the whole fleet. */
  get controller(): Server {
    return this.dice.pick(this.deployment.controllers);
  }

  async begin(): Promise<void> {
    await this.apply(this.targets.map(({ pod }) => pod));
    this.subscriber.resume();
    await this.untilCured();
    // Where few actions are kept, the first thousand `ready` can overtake the reader.
    this.subscriber.notices.length = 0;
    this.subscriber.actions.length = 0;
    this.#census = await takeCensus(this.controller);
    assert.equal(this.#census.size, this.targets.length);
  }

  async suffer(fault: Fault, t: TestContext): Promise<void> {
    this.#sick.clear();
    this.sickenAFew();
    await sleep(this.dice.below(MAX_HEAD_START_MS));
    await fault.strike(this, t);

    const endedAt = performance.now();
    this.sickenAFew();
    await this.deployment.makeWhole();
    await this.untilProbed(this.targets, endedAt);
    await this.untilCured();

    const before = this.#census;
    const after = await takeCensus(this.controller);
    auditSubscriber(this.subscriber, before, this.#sick, fault.notice);
    auditPods(before, after, this.#sick);
    this.#census = new Map([...after].filter(([name]) => before.has(name)));
  }

  async apply(items: readonly object[]): Promise<void> {
    const list = { apiVersion: "v1", kind: "List", items };
    const response = await this.controller.request("POST", "/apis/fleetprobe/v1/apply", list);
    assert.equal(response.status, 200, await response.text());
  }

  sickenAFew(): Target[] {
    return [...this.sicken("liveness", 2), ...this.sicken("readiness", 1)];
  }

  sicken(sickness: Sickness, count: number): Target[] {
    return Array.from({ length: count }, () => {
      const target = this.dice.pick([...this.#neverSick]);
      this.#neverSick.delete(target);
      this.#sick.set(target.name, sickness);
      target.sickness = sickness;
      return target;
    });
  }

  untilProbed(targets: readonly Target[], since: number): Promise<void> {
    const isDone = () => targets.every(({ probedAt }) => probedAt > since);
    return this.deployment.until(`a new probe of each of ${targets.length} targets`, isDone);
  }

  /** Until the subscriber has seen every incident to its end, and has nothing left to read. */
  async untilCured(): Promise<void> {
    const { deployment, subscriber, targets } = this;
    await deployment.until("every sick target to be acted on", () => {
      // Nobody restarts an unready container. It gets better once it is out of service.
      for (const target of targets) {
        const isOut = subscriber.ready.get(target.name) === false;
        if (isOut && target.sickness === "readiness") target.sickness = undefined;
      }
      return targets.every(({ sickness }) => !sickness);
    });
    const curedAt = performance.now();
    await deployment.until(
      "the subscriber to know every pod as ready",
      () => subscriber.caughtUpAt > curedAt && targets.every((t) => subscriber.ready.get(t.name)),
    );
  }
}
