import { type Abilities, canRun } from "../spec/placement.ts";
import {
  type Deliver,
  type Dispatcher,
  type Order,
  type Route,
  START_WITHIN_MS,
} from "./dispatcher.ts";
import type { Capacity } from "./limits.ts";
import type { ProbePool } from "./pool.ts";

/** Sends batches straight to this process's own pool. */
export class LocalDispatcher implements Dispatcher {
  readonly #pool: ProbePool;
  readonly #abilities: Abilities;
  readonly #capacity: Capacity;
  readonly #inFlight = { network: 0, commands: 0 };

  constructor(pool: ProbePool, abilities: Abilities, capacity: Capacity) {
    this.#pool = pool;
    this.#abilities = abilities;
    this.#capacity = capacity;
  }

  capacity(route: Route): number {
    return canRun(this.#abilities, route.placement) ? this.#capacity[route.kind] : 0;
  }

  room(route: Route): number {
    return this.capacity(route) - this.#inFlight[route.kind];
  }

  send(route: Route, orders: readonly Order[], deliver: Deliver): void {
    this.#inFlight[route.kind] += orders.length;
    this.#pool.run(orders, START_WITHIN_MS, (results) => {
      this.#inFlight[route.kind] -= results.length;
      deliver(results);
    });
  }
}
