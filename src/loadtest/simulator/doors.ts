import { createServer } from "node:net";
import type { Part } from "../scenario/cast.ts";
import type { Door } from "./container.ts";
import { BACKLOG, listenOnFreePort } from "./ports.ts";
import type { Layout } from "./protocol.ts";
import type { Responder } from "./responders.ts";

export interface DoorsOptions {
  readonly layout: Layout;
  readonly responders: Readonly<Record<Part["protocol"], Responder>>;
  /** From a listener that had been working. */
  onError(error: NodeJS.ErrnoException): void;
}

/** Gives each container a listener of its own, or a place at a shared one. */
export class Doors {
  readonly #options: DoorsOptions;
  readonly #shared = new Map<string, Door>();
  #given = 0;

  constructor(options: DoorsOptions) {
    this.#options = options;
  }

  async openFor(part: Part): Promise<Door> {
    const { layout } = this.#options;
    if (layout.type === "spread") {
      return this.#listen(part, dottedQuad(layout.firstAddress + part.slot));
    }

    const listen = () => this.#listen(part, layout.host);
    // Only its port can tell whose a TCP probe is.
    if (part.protocol === "tcp") return listen();

    const key = `${part.protocol} ${this.#given++ % layout.listeners}`;
    const door: Door = this.#shared.get(key) ?? {
      ...(await listen()),
      isShared: true,
      open() {},
      close() {},
    };
    this.#shared.set(key, door);
    return door;
  }

  async #listen({ protocol, slot }: Part, host: string): Promise<Door> {
    const respond = this.#options.responders[protocol];
    const server = createServer((socket) => respond(socket, slot));
    const port = await listenOnFreePort(server, host);
    server.on("error", this.#options.onError);
    return {
      host,
      port,
      open: () => server.listen({ host, port, backlog: BACKLOG }),
      close: () => server.listening && server.close(),
    };
  }
}

function dottedQuad(address: number): string {
  return [24, 16, 8, 0].map((shift) => (address >>> shift) & 0xff).join(".");
}
