import { constants } from "node:crypto";
import { isIP, type Socket } from "node:net";
import { createSecureContext, type SecureContext, connect as tlsConnect } from "node:tls";
import type { Connection, ConnectionListener, Endpoint } from "./connection.ts";
import { dial } from "./dial.ts";
import { PlainConnection } from "./plain-connection.ts";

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
    this.#stopDialling = dial(endpoint.addresses, endpoint.port, {
      onConnect: (socket) => this.#onConnect(socket, endpoint),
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

  #onConnect(plain: Socket, { host, tls }: Endpoint): void {
    const socket = tls ? startTls(plain, host) : plain;
    this.#socket = socket;
    socket
      .on("data", (chunk: Buffer) => this.#listener?.onBytes?.(chunk, chunk.length))
      .on("end", () => this.#secured === tls && this.#listener?.onEnd?.())
      .on("error", (error) => this.#listener?.onError(error))
      .on("secureConnect", () => {
        this.#secured = true;
        this.#listener?.onOpen();
      });
    if (!tls) this.#listener?.onOpen();
  }
}

let sharedContext: SecureContext | undefined;

/** Like the kubelet, this verifies no certificate and accepts servers that cannot renegotiate. */
function startTls(socket: Socket, host: string): Socket {
  sharedContext ??= createSecureContext({ secureOptions: constants.SSL_OP_LEGACY_SERVER_CONNECT });
  return tlsConnect({
    socket,
    secureContext: sharedContext,
    rejectUnauthorized: false,
    servername: isIP(host) ? undefined : host.replace(/\.$/, ""),
  });
}
