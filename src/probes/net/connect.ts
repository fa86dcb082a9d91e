import type { Socket } from "node:net";
import type { Connection, ConnectionListener, Endpoint } from "./connection.ts";
import { PlainConnection } from "./plain-connection.ts";
import { openSocket } from "./socket.ts";

/** Opens a new connection. */
export function connect(endpoint: Endpoint, listener: ConnectionListener): Connection {
  const { addresses, port, tls } = endpoint;
  const onlyAddress = addresses.length === 1 ? addresses[0] : undefined;
  return onlyAddress !== undefined && !tls
    ? new PlainConnection(onlyAddress, port, listener)
    : new StreamConnection(endpoint, listener);
}

/** The general case: several addresses, TLS, or both. */
class StreamConnection implements Connection {
  readonly #stopDialling: () => void;
  #listener: ConnectionListener | undefined;
  #socket: Socket | undefined;
  #secured = false;

  constructor(endpoint: Endpoint, listener: ConnectionListener) {
    this.#listener = listener;
    this.#stopDialling = openSocket(endpoint, {
      onConnect: (socket) => this.#onConnect(socket, endpoint.tls),
      onError: (error) => this.#listener?.onError(error),
    });
  }

  write(bytes: string): void {
    this.#socket?.write(bytes, "latin1");
  }

  close(): void {
    if (!this.#listener) return;
    this.#listener = undefined;
    this.#stopDialling();
    // TLS servers log an error if a client leaves without saying so.
    if (this.#secured && this.#socket?.writableLength === 0) this.#socket.destroySoon();
    else this.#socket?.destroy();
  }

  #onConnect(socket: Socket, secured: boolean): void {
    this.#socket = socket;
    this.#secured = secured;
    socket
      .on("data", (chunk: Buffer) => this.#listener?.onBytes?.(chunk, chunk.length))
      .on("end", () => this.#listener?.onEnd?.())
      .on("error", (error) => this.#listener?.onError(error));
    this.#listener?.onOpen();
  }
}
