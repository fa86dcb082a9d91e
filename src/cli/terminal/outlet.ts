import { fstatSync, write } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { codeOf } from "../../support/errors.ts";

const writeToFile = promisify(write);

/** How soon a full pipe is tried again. The wait doubles for as long as it stays full. */
const RETRY_MS = { first: 1, max: 100 };

const READER_GONE = new Set(["EPIPE", "ECONNRESET", "ENOTCONN", "EIO"]);

/**
 * Stdout or stderr, written off the main thread. `process.stdout` writes to terminals and files
 * synchronously, so Ctrl-S or a slow disk would freeze the engine.
 *
 * It queues whatever it is given: a writer awaits `drained()` or watches `queuedChars`.
 */
export class Outlet {
  readonly isTerminal: boolean;
  readonly hasColour: boolean;
  /** Set if it closed for another reason than that its reader left, such as a full disk. */
  failure: Error | undefined;

  readonly #fd: number;
  readonly #closing = new AbortController();
  #queued = "";
  #pumping: Promise<void> | undefined;
  #onClose: () => void = () => {};

  constructor(fd: number, isTerminal: boolean) {
    this.#fd = fd;
    this.isTerminal = isTerminal && process.env.TERM !== "dumb";
    this.hasColour = this.isTerminal && !process.env.NO_COLOR;
  }

  /** Aborts when nothing more can be written, as after `| head`. */
  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  get queuedChars(): number {
    return this.#queued.length;
  }

  write(text: string): void {
    if (this.closed.aborted || text === "") return;
    this.#queued += text;
    this.#pumping ??= new Promise((resolve) => {
      this.#onClose = resolve;
      this.#pump().then(resolve);
    });
  }

  /** Resolves once everything is written, or never will be. */
  async drained(): Promise<void> {
    await this.#pumping;
  }

  /** Waits for the reader to take what is queued, but gives up on one that has stalled. */
  async drainWithin(timeoutMs: number): Promise<void> {
    const timer = setTimeout(() => this.#close(), timeoutMs);
    await this.drained();
    clearTimeout(timer);
  }

  async #pump(): Promise<void> {
    try {
      while (this.#queued !== "") {
        const bytes = Buffer.from(this.#queued);
        this.#queued = "";
        await this.#writeAll(bytes);
      }
    } catch (error) {
      if (!READER_GONE.has(codeOf(error) ?? "")) this.failure = error as Error;
      this.#close();
    }
    this.#pumping = undefined;
  }

  async #writeAll(bytes: Buffer): Promise<void> {
    let retryMs = RETRY_MS.first;
    for (let offset = 0; offset < bytes.length && !this.closed.aborted; ) {
      try {
        offset += (await writeToFile(this.#fd, bytes, offset)).bytesWritten;
        retryMs = RETRY_MS.first;
      } catch (error) {
        if (codeOf(error) !== "EAGAIN") throw error;
        await sleep(retryMs);
        retryMs = Math.min(retryMs * 2, RETRY_MS.max);
      }
    }
  }

  #close(): void {
    this.#queued = "";
    this.#closing.abort();
    this.#onClose();
  }
}

/** After `2>&1`, and on a terminal, the two are one outlet, so that their lines never mix. */
export function openStandardOutlets(): { stdout: Outlet; stderr: Outlet } {
  // Touching these streams also makes pipes non-blocking, so a stalled reader holds no thread.
  const stdout = new Outlet(1, process.stdout.isTTY === true);
  const stderr = new Outlet(2, process.stderr.isTTY === true);

  const [out, err] = [fstatSync(1, { bigint: true }), fstatSync(2, { bigint: true })];
  const sameFile = out.ino !== 0n && out.ino === err.ino && out.dev === err.dev;
  return { stdout, stderr: sameFile ? stdout : stderr };
}
