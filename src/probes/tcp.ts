import type { Check, Observer } from "./check.ts";
import type { TcpTarget } from "./job.ts";
import { connect } from "./net/connect.ts";
import { type Connection, type ConnectionListener, joinHostPort } from "./net/connection.ts";
import { doubtful, observationOf, type Sighting, SUCCESS, timedOut } from "./observation.ts";

/** Connects and closes. Nothing is sent or read. */
export class TcpCheck implements Check, ConnectionListener {
  readonly #target: TcpTarget;
  readonly #observer: Observer;
  readonly #connection: Connection;

  constructor(target: TcpTarget, addresses: readonly string[], observer: Observer) {
    this.#target = target;
    this.#observer = observer;
    this.#connection = connect(
      { host: target.host, addresses, port: target.port, tls: false },
      this,
    );
  }

  onOpen(): void {
    this.#observer.observe(SUCCESS);
  }

  onError(error: Error): void {
    // A reset, unlike a refusal, means that the server accepted us and was quick to hang up.
    const accepted = "code" in error && error.code === "ECONNRESET";
    this.#observer.observe(accepted ? SUCCESS : observationOf(error));
  }

  cancel(): void {
    this.#connection.close();
  }

  atTimeout(within: string): Sighting {
    const { host, port } = this.#target;
    const dialling = `dial tcp ${joinHostPort(host, port)}`;
    return doubtful(timedOut(`${dialling}: timeout: no connection within ${within}`));
  }
}
