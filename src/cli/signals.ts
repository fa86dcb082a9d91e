import { constants } from "node:os";

const STOP_SIGNALS = ["SIGINT", "SIGTERM"] as const;

/** npm passes on the Ctrl-C that the terminal has already sent us, so one can arrive twice. */
const ECHO_MS = 500;

/** A shell reports death by a signal as this plus the signal's number. */
const SIGNAL_EXIT_BASE = 128;

/** Aborts on the first SIGINT or SIGTERM. A second one ends the process at once. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  let firstAtMs = 0;

  for (const name of STOP_SIGNALS) {
    process.on(name, () => {
      if (!stop.signal.aborted) {
        firstAtMs = performance.now();
        stop.abort();
      } else if (performance.now() - firstAtMs > ECHO_MS) {
        process.exit(SIGNAL_EXIT_BASE + constants.signals[name]);
      }
    });
  }
  return stop.signal;
}

/** Resolves when the first of the signals aborts. */
export function whenAborted(...signals: AbortSignal[]): Promise<undefined> {
  return new Promise((resolve) => {
    for (const signal of signals) {
      if (signal.aborted) resolve(undefined);
      signal.addEventListener("abort", () => resolve(undefined), { once: true });
    }
  });
}
