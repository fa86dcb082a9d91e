import { createHash } from "node:crypto";
import { once } from "node:events";
import { rm } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { codeOf } from "../../support/errors.ts";

export interface Claim {
  release(): void;
}

/**
 * Claims a file for this process, unless another has. The claim is a listening socket named after
 * the file: unlike a lock file with a process id, it ends with its process, however that ends.
 */
export async function claimFile(file: string): Promise<Claim | undefined> {
  const name = `fleetprobe-${createHash("sha256").update(file).digest("hex").slice(0, 24)}`;
  // Linux has sockets without a file, which need no writable folder and leave nothing behind.
  if (process.platform === "linux") return listenAt(`\0${name}`);

  const path = join(tmpdir(), name);
  if (await isAbandoned(path)) await rm(path, { force: true });
  return listenAt(path);
}

async function listenAt(path: string): Promise<Claim | undefined> {
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen(path), "listening");
    return { release: () => void server.close() };
  } catch (error) {
    if (codeOf(error) === "EADDRINUSE") return undefined;
    // A sandbox that forbids such sockets must not keep the engine from starting.
    return { release: () => {} };
  }
}

async function isAbandoned(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, "connect");
    return false;
  } catch (error) {
    return codeOf(error) === "ECONNREFUSED";
  } finally {
    socket.destroy();
  }
}
