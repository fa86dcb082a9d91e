/** One simulator process: its share of the containers, and its talk with the harness. */
import { clockFrom } from "../../support/clock.ts";
import { messageOf } from "../../support/errors.ts";
import { Deliveries } from "../grading/beat.ts";
import { partOf, slotOfPod } from "../scenario/cast.ts";
import { Container, type World } from "./container.ts";
import { Doors } from "./doors.ts";
import {
  type Assignment,
  type FromSimulator,
  machineNowMs,
  type News,
  type ToSimulator,
} from "./protocol.ts";
import { createResponders } from "./responders.ts";
import { playScript } from "./script.ts";
import { Vitals } from "./vitals.ts";

export function serveHarness(): void {
  // The channel closes however the harness ends, even by `kill -9`.
  process.on("disconnect", () => process.exit());
  if (!process.connected) process.exit();

  let simulator: Simulator | undefined;
  process.on("message", (message: ToSimulator) => {
    if (message.type === "open") simulator = new Simulator(message.assignment);
    simulator?.handle(message);
  });
}

function send(message: FromSimulator): void {
  // An error means that the harness has gone, and `disconnect` follows.
  process.send?.(message, () => {});
}

function fail(error: unknown): void {
  send({ type: "failed", message: `the simulator cannot listen: ${messageOf(error)}` });
}

class Simulator {
  readonly #containers = new Map<number, Container>();
  readonly #vitals = new Vitals();
  readonly #world: World;
  #deliveries = new Deliveries();
  #news: News[] = [];
  #failedAccepts = 0;

  constructor({ scenario }: Assignment) {
    this.#world = {
      scenario,
      clock: clockFrom(machineNowMs),
      deliveries: () => this.#deliveries,
      stalls: () => this.#vitals.stalls(),
      tell: (news) => this.#tell(news),
    };
  }

  handle(message: ToSimulator): void {
    switch (message.type) {
      case "open":
        this.#open(message.assignment).catch(fail);
        break;
      case "begin":
        this.#begin(message.atMs);
        break;
      case "sample":
        this.#sample();
        break;
      case "restart":
      case "stop":
        this.#containers.get(slotOfPod(message.pod))?.obey(message);
        break;
    }
  }

  async #open({ scenario, layout, index, processes }: Assignment): Promise<void> {
    const doors = new Doors({
      layout,
      responders: createResponders((slot, kind) => this.#containers.get(slot)?.probe(kind)),
      onError: (error) => {
        if (error.syscall === "accept") this.#failedAccepts++;
        else fail(error);
      },
    });
    for (let slot = index; slot < scenario.containers; slot += processes) {
      const part = partOf(scenario, slot);
      this.#containers.set(slot, new Container(part, await doors.openFor(part), this.#world));
    }
    const placements = [...this.#containers.values()].map(({ placement }) => placement);
    send({ type: "opened", placements });
  }

  #begin(atMs: number): void {
    for (const container of this.#containers.values()) {
      // One that the engine has overlooked so far is due its probes like any other.
      if (!container.wasProbed) container.watch.expectInstance(atMs);
      playScript(container, this.#world, atMs);
    }
  }

  #sample(): void {
    const nowMs = machineNowMs();
    let warmingUp = 0;
    for (const container of this.#containers.values()) {
      container.watch.countMissed(nowMs);
      if (!container.wasProbed || container.watch.awaitsFirstProbe) warmingUp++;
    }
    const { delivered, missed, lateness } = this.#deliveries;
    const counts = { delivered, missed, failedAccepts: this.#failedAccepts };
    const sample = { ...counts, ...this.#vitals.sample(), lateness: lateness.buckets };
    this.#deliveries = new Deliveries();
    this.#failedAccepts = 0;
    send({ type: "sampled", sample, warmingUp });
  }

  #tell(news: News): void {
    if (this.#news.push(news) > 1) return;
    setImmediate(() => {
      send({ type: "news", news: this.#news });
      this.#news = [];
    });
  }
}
