import { codeOf } from "../support/errors.ts";
import type { Observation, UnknownCause } from "./job.ts";

/** Messages end up in events and logs, and part of each may come from the target. */
const MAX_MESSAGE_LENGTH = 1024;

/** Errors that say what this host lacks, and nothing about the target. */
const RESOURCE_CODES: ReadonlySet<string | undefined> = new Set([
  "EMFILE",
  "ENFILE",
  "EADDRNOTAVAIL",
  "EADDRINUSE",
  "EAFNOSUPPORT",
  "EAGAIN",
  "ENOBUFS",
  "ENOMEM",
  "ENOSPC",
  "ERR_MEMORY_ALLOCATION_FAILED",
]);

export const SUCCESS: Observation = { outcome: "success", message: "" };

export function warning(message: string): Observation {
  return { outcome: "warning", message: bounded(message) };
}

export function failure(message: string): Observation {
  return { outcome: "failure", message: bounded(message) };
}

export function timedOut(message: string): Observation {
  return { outcome: "failure", message: bounded(message), timedOut: true };
}

export function unknown(cause: UnknownCause, message: string): Observation {
  return { outcome: "unknown", cause, message: bounded(message) };
}

export function isResourceError(error: unknown): boolean {
  return RESOURCE_CODES.has(codeOf(error));
}

/** A network error is the target's failure, unless it shows that we ran out of something. */
export function observationOf(error: Error, prefix = ""): Observation {
  const message = prefix + describeError(error);
  return isResourceError(error) ? unknown("resources", message) : failure(message);
}

/** OpenSSL's own messages are mostly addresses and file names; its `reason` is the readable part. */
export function describeError(error: Error): string {
  return "library" in error && "reason" in error ? `tls: ${error.reason}` : error.message;
}

export function formatDuration(durationMs: number): string {
  return durationMs < 1000 ? `${durationMs}ms` : `${durationMs / 1000}s`;
}

/** Makes a target's text one plain line, so that it cannot steer a terminal. */
function bounded(message: string): string {
  const line = message
    .slice(0, MAX_MESSAGE_LENGTH)
    .replace(/\p{Cc}+/gu, " ")
    .trimEnd();
  return message.length > MAX_MESSAGE_LENGTH ? `${line}…` : line;
}
