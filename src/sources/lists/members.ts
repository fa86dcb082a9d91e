import { setImmediate } from "node:timers/promises";
import type { Fleet } from "../../controller/fleet/fleet.ts";
import type { TargetList } from "../../spec/targets/model.ts";
import { podMaker } from "../../spec/targets/pods.ts";
import { slicesOf } from "../../support/slices.ts";
import { forgetPods, type Tally, tallyOf } from "../changes.ts";
import type { Fingerprinted } from "./parse-task.ts";
import { targetsIn } from "./reader.ts";

/** More than a small fleet, so that the first probes of a large list are spread over their period. */
const PODS_PER_STEP = 2000;

const NAME_TAKEN =
  "a pod that is not of this list has that name; rename one, or move the list to another namespace";

/** What it takes to bring the fleet in line with a reading. */
export interface Difference {
  readonly leaving: readonly string[];
  /** Those that are new or have changed. */
  readonly arriving: readonly Fingerprinted[];
}

export interface Outcome {
  readonly tally: Tally;
  readonly refusals: readonly string[];
}

/** The pods that the fleet has of one list, so that a change costs only what has changed. */
export class Members {
  readonly #list: TargetList;
  readonly #fleet: Fleet;
  /** By the pod's name. One that was found in the fleet has none, and so is applied once. */
  readonly #fingerprints = new Map<string, number | undefined>();

  constructor(list: TargetList, fleet: Fleet, found: readonly string[]) {
    this.#list = list;
    this.#fleet = fleet;
    for (const name of found) this.#fingerprints.set(name, undefined);
  }

  get size(): number {
    return this.#fingerprints.size;
  }

  async differenceFrom(slices: readonly string[]): Promise<Difference> {
    const listed = new Set<string>();
    const arriving: Fingerprinted[] = [];
    for await (const slice of targetsIn(slices)) {
      for (const row of slice) {
        const [fingerprint, { name }] = row;
        listed.add(name);
        if (this.#fingerprints.get(name) !== fingerprint) arriving.push(row);
      }
    }
    const leaving = [...this.#fingerprints.keys()].filter((name) => !listed.has(name));
    return { leaving, arriving };
  }

  /** `checkTurn` rejects if this process may not go on. What was done until then is remembered. */
  async update(
    { leaving, arriving }: Difference,
    checkTurn: () => Promise<void>,
  ): Promise<Outcome> {
    const { namespace } = this.#list;
    const podOf = podMaker(this.#list);
    const tally = tallyOf([], leaving.length);
    const refusals: string[] = [];

    for (const names of slicesOf(leaving, PODS_PER_STEP)) {
      await checkTurn();
      const pods = names.map((name) => ({ namespace, name }));
      await forgetPods(this.#fleet, pods);
      for (const name of names) this.#fingerprints.delete(name);
    }

    for (const rows of slicesOf(arriving, PODS_PER_STEP)) {
      await setImmediate();
      await checkTurn();
      // An apply that fails may have made some of its pods, which must not be lost from sight.
      for (const [, { name }] of rows) this.#fingerprints.set(name, undefined);
      const pods = rows.map(([, target]) => podOf(target));
      const results = await this.#fleet.apply(pods, "own");

      for (const [index, [fingerprint, { name }]] of rows.entries()) {
        const result = results[index];
        if (result?.outcome === "exists") {
          this.#fingerprints.delete(name);
          refusals.push(`${name}: ${NAME_TAKEN}`);
        } else if (result?.outcome === "refused") {
          refusals.push(`${name}: ${result.message}`);
        } else {
          this.#fingerprints.set(name, fingerprint);
        }
      }
      const { added, changed } = tallyOf(results);
      tally.added += added;
      tally.changed += changed;
    }
    return { tally, refusals };
  }
}
