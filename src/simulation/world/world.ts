/** Plays a story on the real controller, scheduler and store. It judges nothing. */

import { pino } from "pino";
import { Registry } from "prom-client";
import { Controller } from "../../controller/controller.ts";
import { PauseKeeper } from "../../controller/pause-keeper.ts";
import type { Order } from "../../dispatch/dispatcher.ts";
import { EngineMetrics } from "../../metrics/engine-metrics.ts";
import type { Input } from "../../reducer/inputs.ts";
import type { Pause } from "../../reducer/pauses.ts";
import { permitRequests } from "../../reducer/queries/permits.ts";
import type { ProbePlan } from "../../reducer/queries/probes.ts";
import { refusalOf } from "../../reducer/reduce.ts";
import { DEFAULT_RULES, type Rules } from "../../reducer/rules.ts";
import { podKey } from "../../spec/model.ts";
import { podObject } from "../../status/pod-object.ts";
import { MemoryStore } from "../../store/memory/store.ts";
import { EVENT_RETENTION, type Write } from "../../store/store.ts";
import type { Happening, Story } from "../format/story.ts";
import { describeAction, describeEvent, type Journal } from "../journal.ts";
import { SimulatedDispatcher } from "./dispatcher.ts";
import { definitionOf, POD, patch, patchContainers } from "./manifest.ts";
import { SimulatedRuntime } from "./runtime.ts";
import type { Stage } from "./stage.ts";
import { type ReportBody, SimulatedSubscriber } from "./subscriber.ts";
import { VirtualClock } from "./virtual-clock.ts";

const KEY = podKey(POD);

const logger = pino({ level: "silent" });

const STORM = { reason: "GroupBudget", message: "too many restarts" } as const;

export async function simulate(story: Story): Promise<Journal> {
  const world = new World(story);
  await world.clock.advance(story.runFor * 1000);
  return world.journal;
}

class World implements Stage {
  readonly story: Story;
  readonly clock = new VirtualClock();
  readonly journal: Journal = { lines: [], snapshots: [] };
  readonly #store = new MemoryStore(this.clock, {
    actions: EVENT_RETENTION,
    events: EVENT_RETENTION,
  });
  readonly #runtime = new SimulatedRuntime(this, (report) => this.#feed(report));
  readonly #subscriber: SimulatedSubscriber | undefined;
  #controller: Controller;
  #guard: "hold" | "permit" = "permit";
  #keeper: PauseKeeper | undefined;
  #pauses: readonly Pause[] = [];
  #annotations: Story["annotations"];
  #spec: Story["spec"];
  #podIP = "10.0.0.1";
  #lastRestartId: string | undefined;

  constructor(story: Story) {
    this.story = story;
    this.#spec = story.spec;
    this.#annotations = story.annotations;
    if (story.runtime === "external") {
      this.#subscriber = new SimulatedSubscriber(this, (report) => this.#report(report));
    }
    for (const happening of story.timeline) {
      this.clock.after(happening.at * 1000, () => this.#play(happening));
    }
    this.#controller = this.#newController(story.rules);
    this.#controller.create(this.#definition(), false);
  }

  readonly log = (text: string): void => {
    this.journal.lines.push({ atMs: this.clock.elapsedMs, text });
  };

  #definition() {
    return definitionOf(this.story.runtime, this.#spec, this.#podIP, this.#annotations);
  }

  #newController(rules: Story["rules"]): Controller {
    const controller = new Controller({
      clock: this.clock,
      rules: rulesOf(rules),
      store: {
        commit: (writes) => {
          for (const write of writes) this.#observe(write);
          queueMicrotask(() => this.#answerRequests());
          return this.#store.commit(writes);
        },
      },
      dispatcher: new SimulatedDispatcher(this, {
        planOf: (order) => this.#planOf(order),
        containerOf: (name) => (this.#subscriber ?? this.#runtime).find(name),
      }),
      metrics: new EngineMetrics(new Registry(), false),
      newUid: () => "uid",
      execute: (_pod, command) => this.#runtime.execute(command),
    });
    this.#keeper = new PauseKeeper(controller, new Registry(), logger);
    this.#setPauses(this.#pauses);
    return controller;
  }

  #planOf(order: Order): ProbePlan {
    const slot = this.#controller.find(KEY)?.slots.find(({ target }) => target === order.target);
    if (!slot) throw new Error("a probe was sent that the pod does not ask for");
    return slot.subject.plan;
  }

  #observe({ change, actions, events }: Write): void {
    for (const { event } of events) this.log(describeEvent(event));
    for (const action of actions) {
      this.log(describeAction(action));
      if (action.type === "restart") this.#lastRestartId = action.id;
      this.#subscriber?.onAction(action);
    }
    if (!change) return;
    const { summary, pod } = change;
    const gone = change.type === "deleted";
    this.journal.snapshots.push({
      atMs: this.clock.elapsedMs,
      gone,
      summary,
      pod: podObject(pod, 0),
    });
    if (gone) this.log(`pod is gone as ${summary.phase}`);
  }

  #play(happening: Happening): void {
    if ("delete" in happening) this.#feed({ type: "delete", ...happening.delete });
    else if ("evict" in happening) this.#feed({ type: "evict", ...happening.evict });
    else if ("forget" in happening) this.#feed({ type: "forget" });
    else if ("gate" in happening) this.#feed({ type: "conditions", conditions: [happening.gate] });
    else if ("report" in happening) this.#report(happening.report);
    else if ("update" in happening) this.#update(patchContainers(this.#spec, happening.update));
    else if ("updateSpec" in happening) this.#update(patch(this.#spec, happening.updateSpec));
    else if ("podIP" in happening) this.#update(this.#spec, happening.podIP);
    else if ("guard" in happening) this.#setGuard(happening.guard);
    else if ("pause" in happening) this.#pause(happening.pause);
    else if ("resume" in happening) this.#setPauses([]);
    else if ("annotate" in happening) this.#annotate(happening.annotate);
    else if ("restart" in happening) {
      this.#feed({ type: "restart", id: `at ${happening.at}`, ...happening.restart });
    } else void this.#restartEngine(happening.restartEngine.downFor, happening.restartEngine.rules);
  }

  #pause({ lasts, ...terms }: Extract<Happening, { pause: unknown }>["pause"]): void {
    const createdAtMs = this.clock.now();
    const expiresAtMs = lasts && createdAtMs + lasts * 1000;
    const id = `p${this.#pauses.length + 1}`;
    this.#setPauses([...this.#pauses, { id, ...terms, createdAtMs, expiresAtMs }]);
  }

  #setPauses(pauses: readonly Pause[]): void {
    this.#pauses = pauses;
    void this.#keeper?.set(pauses);
  }

  #annotate(annotations: Story["annotations"]): void {
    this.#annotations = annotations;
    this.#update(this.#spec);
  }

  /** While the engine is down, or once the pod is gone, an input is lost. */
  #feed(input: Input): void {
    const pod = this.#controller.find(KEY);
    if (!pod) return;
    const refusal = refusalOf(pod.state, input, this.#controller.rules);
    if (refusal) this.log(`refused ${refusal}`);
    this.#controller.feed(pod, input);
  }

  #report(body: ReportBody): void {
    const actionId = body.actionId === "$restart" ? this.#lastRestartId : body.actionId;
    const report = { v: 1, namespace: POD.namespace, pod: POD.name, ...body, actionId } as const;
    this.#feed({ type: "report", report });
  }

  #update(spec: Story["spec"], podIP = this.#podIP): void {
    this.#spec = spec;
    this.#podIP = podIP;
    this.#feed({ type: "update", definition: this.#definition() });
  }

  #setGuard(guard: "hold" | "permit"): void {
    this.#guard = guard;
    this.#answerRequests();
  }

  /** A story is about one pod, so the story plays the guard. */
  #answerRequests(): void {
    const pod = this.#controller.find(KEY);
    for (const request of pod ? permitRequests(pod.state) : []) {
      if (this.#guard === "permit") this.#feed({ type: "permit", ...request });
      else this.#feed({ type: "hold", hold: STORM, ...request });
    }
  }

  async #restartEngine(downSeconds: number, rules = this.story.rules): Promise<void> {
    this.#keeper?.close();
    await this.#controller.close();
    const [stored] = await this.#store.read([KEY]);
    this.clock.after(downSeconds * 1000, () => {
      this.#controller = this.#newController(rules);
      if (stored) this.#controller.takeOver(JSON.parse(JSON.stringify(stored)), false);
    });
  }
}

function rulesOf({ backoff, ...same }: Story["rules"]): Rules {
  if (!backoff) return { ...DEFAULT_RULES, ...same };
  const { first, max, reset } = backoff;
  const inMs = { firstWaitMs: first * 1000, maxWaitMs: max * 1000, resetAfterMs: reset * 1000 };
  return { ...DEFAULT_RULES, ...same, backoff: inMs };
}
