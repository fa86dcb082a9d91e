import type { KeyRange } from "../store.ts";

/** Keys in order. Changes are gathered and merged in only when someone lists. */
export class SortedKeys {
  #sorted: string[] = [];
  readonly #added = new Set<string>();
  readonly #deleted = new Set<string>();

  add(key: string): void {
    if (!this.#deleted.delete(key)) this.#added.add(key);
  }

  delete(key: string): void {
    if (!this.#added.delete(key)) this.#deleted.add(key);
  }

  range({ prefix, after = "", limit }: KeyRange): string[] {
    this.#merge();
    const start = firstWhere(this.#sorted, (key) => key >= prefix && key > after);
    return this.#sorted.slice(start, start + limit).filter((key) => key.startsWith(prefix));
  }

  #merge(): void {
    if (this.#added.size === 0 && this.#deleted.size === 0) return;
    // The sort finds the long run that is in order already.
    const kept = this.#sorted.filter((key) => !this.#deleted.has(key));
    this.#sorted = kept.concat([...this.#added]).sort();
    this.#added.clear();
    this.#deleted.clear();
  }
}

/** The index of the first key that passes a test which all later keys pass too. */
export function firstWhere(sorted: readonly string[], test: (key: string) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(sorted[middle] as string)) high = middle;
    else low = middle + 1;
  }
  return low;
}
