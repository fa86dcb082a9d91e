export interface Queued {
  dueMs: number;
  /** Its place in the queue that holds it, or -1. Only the queue writes this. */
  queueIndex: number;
}

/** A binary heap by due time, from which any entry can be taken out. */
export class DueQueue<T extends Queued> {
  readonly #heap: T[] = [];

  /** When the first entry is due, or Infinity if there is none. */
  get nextDueMs(): number {
    return this.#heap[0]?.dueMs ?? Infinity;
  }

  add(entry: T): void {
    this.#heap.push(entry);
    this.#siftUp(entry, this.#heap.length - 1);
  }

  takeFirst(): T | undefined {
    const first = this.#heap[0];
    if (first) this.remove(first);
    return first;
  }

  remove(entry: T): void {
    const index = entry.queueIndex;
    if (this.#heap[index] !== entry) return;
    entry.queueIndex = -1;

    const last = this.#heap.pop() as T;
    if (last === entry) return;
    if (last.dueMs < entry.dueMs) this.#siftUp(last, index);
    else this.#siftDown(last, index);
  }

  #siftUp(entry: T, from: number): void {
    let index = from;
    while (index > 0) {
      const parentIndex = (index - 1) >> 1;
      const parent = this.#heap[parentIndex] as T;
      if (parent.dueMs <= entry.dueMs) break;
      this.#place(parent, index);
      index = parentIndex;
    }
    this.#place(entry, index);
  }

  #siftDown(entry: T, from: number): void {
    let index = from;
    for (let child = this.#earlierChild(index); child && child.dueMs < entry.dueMs; ) {
      const childIndex = child.queueIndex;
      this.#place(child, index);
      index = childIndex;
      child = this.#earlierChild(index);
    }
    this.#place(entry, index);
  }

  #earlierChild(index: number): T | undefined {
    const left = this.#heap[2 * index + 1];
    const right = this.#heap[2 * index + 2];
    return left && right && right.dueMs < left.dueMs ? right : left;
  }

  #place(entry: T, index: number): void {
    this.#heap[index] = entry;
    entry.queueIndex = index;
  }
}
