import { isIP } from "node:net";
import { type NameOptions, type Resolution, SystemNames } from "./system.ts";

export type { Resolution };

/** An answer is used for its TTL, within these bounds: containers move sooner than TTLs admit. */
const MIN_FRESH_MS = 1000;
const MAX_FRESH_MS = 5000;

/** One for each target of a very large fleet. The name looked up longest ago makes room. */
const MAX_CACHED_NAMES = 200_000;

/** Well below the 65,536 query ids that DNS has. */
const MAX_LOOKUPS_IN_FLIGHT = 10_000;

type OnResolved = (resolution: Resolution) => void;

export function isAddress(host: string): boolean {
  return isIP(host) !== 0;
}

/** Caches names, shares lookups, and falls back on the last good answer when DNS is in trouble. */
export class NameResolver {
  readonly #system: SystemNames;
  readonly #cache = new Map<string, { resolution: Resolution; freshUntilMs: number }>();
  readonly #lookups = new Map<string, Set<OnResolved>>();

  constructor(options: NameOptions = {}) {
    this.#system = new SystemNames(options);
  }

  /**
   * Calls back once: at once if the answer is cached, and otherwise unless the returned function
   * is called first. A name with a last good answer waits for a new one only for `patienceMs`.
   */
  resolve(name: string, patienceMs: number, onResolved: OnResolved): (() => void) | undefined {
    const cached = this.#cache.get(name);
    if (cached && performance.now() < cached.freshUntilMs) {
      onResolved(cached.resolution);
      return undefined;
    }

    const lastGood = cached?.resolution.type === "found" ? cached.resolution : undefined;
    const waiters = this.#lookups.get(name) ?? this.#startLookup(name);
    if (!waiters) {
      onResolved(lastGood ?? { type: "trouble", cause: "resolver", problem: "too many lookups" });
      return undefined;
    }

    const stop = (): void => {
      clearTimeout(patience);
      waiters.delete(settle);
    };
    const settle = (resolution: Resolution): void => {
      stop();
      onResolved(resolution);
    };
    const patience = lastGood && setTimeout(settle, patienceMs, lastGood);
    waiters.add(settle);
    return stop;
  }

  close(): void {
    this.#system.close();
  }

  #startLookup(name: string): Set<OnResolved> | undefined {
    if (this.#lookups.size >= MAX_LOOKUPS_IN_FLIGHT) return undefined;
    const waiters = new Set<OnResolved>();
    this.#lookups.set(name, waiters);
    void this.#system.lookUp(name).then((answer) => {
      this.#lookups.delete(name);
      const resolution = this.#remember(name, answer);
      for (const waiter of waiters) waiter(resolution);
    });
    return waiters;
  }

  #remember(name: string, answer: Resolution): Resolution {
    const previous = this.#cache.get(name)?.resolution;
    const resolution = answer.type === "trouble" && previous?.type === "found" ? previous : answer;
    const ttlMs = answer.type === "found" ? (answer.ttlMs ?? MAX_FRESH_MS) : 0;
    const freshMs = Math.min(Math.max(ttlMs, MIN_FRESH_MS), MAX_FRESH_MS);

    this.#cache.delete(name);
    this.#cache.set(name, { resolution, freshUntilMs: performance.now() + freshMs });
    if (this.#cache.size > MAX_CACHED_NAMES) {
      const [oldest = name] = this.#cache.keys();
      this.#cache.delete(oldest);
    }
    return resolution;
  }
}
