import { createHash, randomInt } from "node:crypto";

/** Every choice of a run follows from its seed. The timing of real processes does not. */
export class Dice {
  readonly seed = process.env.CHAOS_SEED || String(randomInt(1_000_000_000));
  #rolls = 0;

  below(limit: number): number {
    const digest = createHash("sha256")
      .update(`${this.seed} ${this.#rolls++}`)
      .digest();
    return digest.readUInt32BE() % limit;
  }

  pick<T>(items: readonly T[]): T {
    const item = items[this.below(items.length)];
    if (item === undefined) throw new Error("there is nothing left to pick");
    return item;
  }
}
