import { randomInt } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:net";
import { codeOf } from "../../support/errors.ts";

/** Below the ports that systems give to outgoing connections, which the probes need. */
export const LISTENING_PORTS = { first: 12_000, count: 20_000 } as const;

const MAX_TRIES = 200;

/** The system lowers it to its own limit. */
export const BACKLOG = 4096;

/** Listens on a port that is free at this address, and gives it. */
export async function listenOnFreePort(server: Server, host: string): Promise<number> {
  for (let tries = 1; ; tries++) {
    const port = LISTENING_PORTS.first + randomInt(LISTENING_PORTS.count);
    try {
      await once(server.listen({ host, port, backlog: BACKLOG }), "listening");
      return port;
    } catch (error) {
      if (codeOf(error) !== "EADDRINUSE" || tries === MAX_TRIES) throw error;
    }
  }
}
