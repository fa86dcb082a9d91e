/**
 * Files are watched by looking at them. Unlike inotify, that sees a swapped link, a file that an
 * editor has renamed over, and a change made on another machine to a shared folder.
 */
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MANIFEST_NAME } from "../spec/files/find.ts";
import { sameJson } from "../spec/same-json.ts";
import { codeOf } from "../support/errors.ts";

/** A file that has not changed for this long is taken to be saved. */
const SETTLE_MS = 500;

/** After this many tries, files that are only ever replaced whole are read as they are. */
const PATIENT_TRIES = 3;

/** Looking takes at most about this share of the time, however many files there are. */
const MAX_LOOKING_SHARE = 0.05;

interface Stamp {
  readonly identity: string;
  readonly version: string;
}

type Stamps = Record<string, Stamp>;

export class WatchedFiles {
  readonly #find: () => Promise<string[]>;
  #lastRead: Stamps | undefined;
  #nextLookAtMs = 0;
  #lastLookMs = 0;

  constructor(find: () => Promise<string[]>) {
    this.#find = find;
  }

  /** Whether the files are other than they were at the last read. */
  async haveChanged(): Promise<boolean> {
    const beganAtMs = performance.now();
    if (beganAtMs < this.#nextLookAtMs) return false;
    const stamps = await this.#stamps();
    // One slow look is a stall of the machine, and says nothing of how many files there are.
    const lookMs = performance.now() - beganAtMs;
    this.#nextLookAtMs = beganAtMs + Math.min(lookMs, this.#lastLookMs) / MAX_LOOKING_SHARE;
    this.#lastLookMs = lookMs;
    return !sameJson(stamps, this.#lastRead);
  }

  /** Waits until nothing writes the files, and reads again if something did meanwhile. */
  async read<T>(read: () => Promise<T>, signal: AbortSignal): Promise<T> {
    for (let tries = 1; ; tries++) {
      const isSettled = tries > PATIENT_TRIES ? isNotWrittenInPlace : sameJson;
      const before = await this.#stamps();
      const isFirst = tries === 1 && this.#lastRead === undefined;
      if (!isFirst) {
        await sleep(SETTLE_MS, undefined, { signal });
        if (!isSettled(before, await this.#stamps())) continue;
      }
      const result = await read();
      if (!isSettled(before, await this.#stamps())) continue;
      this.#lastRead = before;
      return result;
    }
  }

  /** For a first read that cannot be repeated, as that of a pipe. */
  async markRead(): Promise<void> {
    this.#lastRead = await this.#stamps();
  }

  /** Forgets files that are no longer to be found, so that their absence is no change. */
  ignore(isIgnored: (path: string) => boolean): void {
    for (const path of Object.keys(this.#lastRead ?? {}).filter(isIgnored)) {
      delete this.#lastRead?.[path];
    }
  }

  async #stamps(): Promise<Stamps> {
    const stamps: Stamps = Object.create(null);
    for (const path of await this.#find()) stamps[path] = await stampOf(path);
    return stamps;
  }
}

async function stampOf(path: string): Promise<Stamp> {
  try {
    const { dev, ino, size, mtimeMs, ctimeMs } = await stat(path);
    return { identity: `${dev} ${ino}`, version: `${size} ${mtimeMs} ${ctimeMs}` };
  } catch (error) {
    return { identity: "none", version: codeOf(error) ?? "" };
  }
}

function isNotWrittenInPlace(before: Stamps, after: Stamps): boolean {
  return Object.entries(before).every(([path, { identity, version }]) => {
    const now = after[path];
    return now !== undefined && (now.identity !== identity || now.version === version);
  });
}

/** The files that loading these paths would read, found without holding up the thread. */
export async function manifestsAt(paths: readonly string[]): Promise<string[]> {
  const files: string[] = [];
  const folders = new Set<string>();

  async function visit(path: string, isWanted: boolean): Promise<void> {
    const stats = await stat(path).catch(() => undefined);
    if (!stats?.isDirectory()) {
      if (isWanted) files.push(path);
      return;
    }
    if (folders.has(`${stats.dev} ${stats.ino}`)) return;
    folders.add(`${stats.dev} ${stats.ino}`);
    for (const entry of await readdir(path, { withFileTypes: true }).catch(() => [])) {
      if (entry.name.startsWith(".")) continue;
      const [child, isManifest] = [join(path, entry.name), MANIFEST_NAME.test(entry.name)];
      if (!entry.isFile()) await visit(child, isManifest);
      else if (isManifest) files.push(child);
    }
  }

  for (const path of paths) await visit(path, true);
  return files;
}
