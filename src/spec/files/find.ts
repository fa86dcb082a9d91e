import { closeSync, openSync, readdirSync, readSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { codeOf, messageOf, UserError } from "../../support/errors.ts";
import { MAX_FILE_BYTES, MAX_FOLDER_ENTRIES, MIB } from "../limits.ts";

export interface ManifestFile {
  readonly name: string;
  /** Where the commands of its pods run. */
  readonly directory: string;
  /** Throws `UserError`. */
  read(): Uint8Array;
}

export const MANIFEST_NAME: RegExp = /\.(ya?ml|json)$/i;
const READ_CHUNK_BYTES = 64 * 1024;

export function tooLarge(): UserError {
  return new UserError(`a file is limited to ${MAX_FILE_BYTES / MIB} MiB; split it`);
}

/** Finds manifests, each once however many paths and links lead to it. */
export class FileFinder {
  readonly #seen = new Set<string>();
  #entries = 0;

  /** The file or pipe at `path`, or the manifests under that folder, in order of name. */
  find(path: string): Iterable<ManifestFile> {
    return this.#visit(path, true);
  }

  *#visit(path: string, wasNamed: boolean): Generator<ManifestFile> {
    if (++this.#entries > MAX_FOLDER_ENTRIES) {
      throw new UserError(`there are over ${MAX_FOLDER_ENTRIES} files here; name a smaller folder`);
    }
    const isWanted = wasNamed || MANIFEST_NAME.test(path);
    let entries: string[] = [];
    try {
      const stats = statSync(path);
      if (stats.isDirectory()) {
        if (this.#isNew(path)) entries = readdirSync(path).sort();
      } else if (stats.isFile()) {
        if (isWanted && this.#isNew(path)) yield fileAt(path, dirname(resolve(path)), stats.size);
      } else if (wasNamed) {
        yield fileAt(path, process.cwd(), 0);
      }
    } catch (error) {
      const isDeadLink = codeOf(error) === "ENOENT" || codeOf(error) === "ELOOP";
      if (isWanted || !isDeadLink) yield unreadable(path, error);
    }
    // Hidden entries include a ConfigMap mount's `..data`, which repeats every file.
    for (const entry of entries) {
      if (!entry.startsWith(".")) yield* this.#visit(join(path, entry), false);
    }
  }

  #isNew(path: string): boolean {
    const sizeBefore = this.#seen.size;
    // A shell may pass a deleted file as /dev/fd/N, which has no real path.
    this.#seen.add(path.startsWith("/dev/fd/") ? path : realpathSync.native(path));
    return this.#seen.size > sizeBefore;
  }
}

export function fileAt(name: string, directory: string, sizeBytes: number): ManifestFile {
  const read = () => {
    if (sizeBytes > MAX_FILE_BYTES) throw tooLarge();
    try {
      return readBounded(name);
    } catch (error) {
      throw error instanceof UserError ? error : cannotRead(error);
    }
  };
  return { name, directory, read };
}

function unreadable(name: string, error: unknown): ManifestFile {
  const read = () => {
    throw cannotRead(error);
  };
  return { name, directory: dirname(name), read };
}

/** A pipe has no size, so the bytes are counted as they come. */
function readBounded(path: string): Uint8Array {
  const descriptor = openSync(path, "r");
  try {
    const buffer = Buffer.allocUnsafe(READ_CHUNK_BYTES);
    const chunks: Buffer[] = [];
    let totalBytes = 0;
    for (;;) {
      const count = readSync(descriptor, buffer);
      if (count === 0) return Buffer.concat(chunks);
      totalBytes += count;
      if (totalBytes > MAX_FILE_BYTES) throw tooLarge();
      chunks.push(Buffer.from(buffer.subarray(0, count)));
    }
  } finally {
    closeSync(descriptor);
  }
}

function cannotRead(error: unknown): UserError {
  switch (codeOf(error)) {
    case "ENOENT":
    case "ENOTDIR":
      return new UserError("no such file or folder; check the path");
    case "EACCES":
      return new UserError("permission denied; let this user read it");
    default:
      return new UserError(`cannot be read: ${messageOf(error)}`);
  }
}
