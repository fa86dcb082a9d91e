import { isIPv6, Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { codeOf } from "../../support/errors.ts";
import { isResourceError } from "../observation.ts";

/** How long one address is tried alone before the next joins in. */
const HEAD_START_MS = 100;

export interface DialListener {
  /** The socket is now the listener's to close. */
  onConnect(socket: Socket): void;
  onError(error: Error): void;
}

/**
 * Connects to whichever address accepts first, and returns a function that gives up.
 * Node's `autoSelectFamily` would abandon a slow address, which may be the only one that works.
 */
export function dial(
  addresses: readonly string[],
  port: number,
  listener: DialListener,
): () => void {
  const untried = [...addresses];
  const connecting = new Set<Socket>();
  let headStart: NodeJS.Timeout | undefined;
  let firstError: Error | undefined;

  function stop(): void {
    clearTimeout(headStart);
    for (const socket of connecting) socket.destroy();
    connecting.clear();
  }

  function tryNext(): void {
    clearTimeout(headStart);
    const address = untried.shift();
    if (address === undefined) return;

    const socket = new Socket();
    connecting.add(socket);
    socket.on("error", (error) => connecting.delete(socket) && onError(error, address));
    socket.connect({ host: address, port }, () => {
      connecting.delete(socket);
      stop();
      listener.onConnect(socket);
    });
    if (untried.length > 0) headStart = setTimeout(tryNext, HEAD_START_MS);
  }

  function onError(error: Error, address: string): void {
    const unusable = lacksIpv6(error, address);
    if (isResourceError(error) && !unusable) {
      // The address that we could not try may be the one that works, so the others prove nothing.
      stop();
      listener.onError(error);
      return;
    }
    if (!unusable) firstError ??= error;
    tryNext();
    if (connecting.size === 0) listener.onError(firstError ?? error);
  }

  tryNext();
  return stop;
}

/** A host without IPv6 gives the same error as one that is out of local ports. */
function lacksIpv6(error: Error, address: string): boolean {
  if (!isIPv6(address)) return false;
  if (codeOf(error) !== "EADDRNOTAVAIL") return codeOf(error) === "EAFNOSUPPORT";
  try {
    const loopback = address === "::1";
    return !Object.values(networkInterfaces())
      .flat()
      .some((own) => own?.family === "IPv6" && own.internal === loopback && !own.scopeid);
  } catch {
    return false;
  }
}
