import { type Abilities, canRun } from "../spec/placement.ts";
import {
  type Deliver,
  type Dispatcher,
  type Order,
  type Route,
  START_WITHIN_MS,
} from "./dispatcher.ts";
import type { Capacity } from "./limits.ts";
import { Load } from "./load.ts";
import type { ProbeRunner } from "./pool/pool.ts";

/** Sends batches straight to this process's own pool. */
export class LocalDispatcher implements Dispatcher {
  readonly #pool: ProbeRunner;
  readonly #abilities: Abilities;
  readonly #capacity: Capacity;
  readonly #load = new Load();

  constructor(pool: ProbeRunner, abilities: Abilities, capacity: Capacity) {
    this.#pool = pool;
    this.#abilities = abilities;
    this.#capacity = capacity;
  }

  get inFlight(): Capacity {
    return this.#load.inFlight;
  }

  capacity(route: Route): number {
    return canRun(this.#abilities, route.placement) ? this.#capacity[route.kind] : 0;
  }

  room(route: Route): number {
    return this.#load.room(route.kind, this.capacity(route), performance.now());
  }

  send(route: Route, orders: readonly Order[], deliver: Deliver): void {
    const ticket = this.#load.sent(route.kind, orders.length, performance.now());
    this.#pool.run(orders, START_WITHIN_MS, (results, started) => {
      this.#load.progressed(ticket, started, results.length);
      deliver(results);
    });
  }
}
