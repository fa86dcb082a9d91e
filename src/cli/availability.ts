import { setTimeout as sleep } from "node:timers/promises";
import { UnavailableError } from "../support/errors.ts";
import { unlessAborted } from "./signals.ts";

const RETRY_MS = 250;

/** Tries for as long as the fleet is unavailable. On abort, rejects at once with its reason. */
export async function whenAvailable<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (;;) {
    signal.throwIfAborted();
    try {
      return await unlessAborted(call(), signal);
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
    }
    await unlessAborted(sleep(RETRY_MS), signal);
  }
}

/** For work that runs until the signal aborts, and begins again after each outage. */
export async function throughOutages(
  work: () => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  try {
    await whenAvailable(work, signal);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
