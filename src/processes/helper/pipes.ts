import { execFileSync } from "node:child_process";
import { closeSync, constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Pipe {
  readonly readFd: number;
  readonly writeFd: number;
}

/** One run of `mkfifo` serves 16 commands. */
const BATCH_SIZE = 32;
const MKFIFO_TIMEOUT_MS = 1000;
const RETRY_AFTER_MS = 10_000;

/**
 * Real pipes for a command's output. Node's own "pipes" are sockets, which Linux does not let a
 * program open by name: `echo ok > /dev/stdout` would fail, and a healthy container with it.
 */
export class PipeSupply {
  readonly #spare: Pipe[] = [];
  #retryAtMs = 0;

  /** Gives none where sockets do as well, or where there is no `mkfifo` or temporary folder. */
  take(): Pipe | undefined {
    if (process.platform !== "linux") return undefined;
    if (this.#spare.length === 0 && performance.now() >= this.#retryAtMs) {
      try {
        this.#refill();
      } catch {
        this.#retryAtMs = performance.now() + RETRY_AFTER_MS;
      }
    }
    return this.#spare.pop();
  }

  #refill(): void {
    const folder = mkdtempSync(join(tmpdir(), "fleetprobe-pipes-"));
    try {
      const paths = Array.from({ length: BATCH_SIZE }, (_, index) => join(folder, `${index}`));
      execFileSync("mkfifo", paths, { stdio: "ignore", timeout: MKFIFO_TIMEOUT_MS });
      for (const path of paths) this.#spare.push(openPipe(path));
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }
}

function openPipe(path: string): Pipe {
  const readFd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    return { readFd, writeFd: openSync(path, constants.O_WRONLY) };
  } catch (error) {
    closeSync(readFd);
    throw error;
  }
}
