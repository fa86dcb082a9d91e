import { useLayoutEffect, useState } from "preact/hooks";

/** One value for the whole page. Components that use it are drawn again when it changes. */
export class Shared<T> {
  #value: T;
  readonly #listeners = new Set<(value: T) => void>();

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set(value: T): void {
    this.#value = value;
    for (const listener of this.#listeners) listener(value);
  }

  /** Gives the function that stops listening. */
  listen(listener: (value: T) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

export function useShared<T>(shared: Shared<T>): T {
  const [, setValue] = useState(shared.value);
  useLayoutEffect(() => shared.listen(setValue), [shared]);
  return shared.value;
}

/** Text that outlasts the tab, and is the same in every tab, unless the browser forbids storage. */
export function remembered(name: string): Shared<string | undefined> {
  const key = `fleetprobe.${name}`;
  const read = () => ifAllowed(() => localStorage.getItem(key)) ?? undefined;
  const shared = new Shared(read());
  shared.listen((value) =>
    ifAllowed(() => (value ? localStorage.setItem(key, value) : localStorage.removeItem(key))),
  );
  addEventListener("storage", (event) => event.key === key && shared.set(read()));
  return shared;
}

function ifAllowed<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}
