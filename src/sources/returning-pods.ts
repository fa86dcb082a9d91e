import type { Fleet } from "../controller/fleet/fleet.ts";
import type { PodDefinition } from "../spec/model.ts";

/** A process may come back to its file while it is still being stopped for having left it. */
export class ReturningPods {
  readonly #fleet: Fleet;
  #waiting: readonly PodDefinition[] = [];

  constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  /** Any of these may be on its way out. They take the place of those that waited before. */
  expect(pods: readonly PodDefinition[]): void {
    this.#waiting = pods;
  }

  /** Creates those whose deletion has ended. */
  async createIfGone(): Promise<void> {
    const waiting = this.#waiting;
    if (waiting.length === 0) return;
    const found = await this.#fleet.getMany(waiting);
    const gone = waiting.filter((_, index) => found[index] === undefined);
    await this.#fleet.apply(gone, "create");
    this.#waiting = waiting.filter((_, index) => found[index]?.metadata.deletionTimestamp);
  }
}
