import { isatty } from "node:tty";

const STANDARD_STREAMS = [0, 1, 2];

/**
 * Calls `reload` on SIGHUP. A terminal that is closed sends the same signal, and then the process
 * stops as on SIGTERM, so that nothing is left running out of sight.
 */
export function onHangup(reload: () => void): void {
  const terminals = STANDARD_STREAMS.filter((stream) => isatty(stream));
  process.on("SIGHUP", () => {
    if (terminals.every((stream) => isatty(stream))) reload();
    else process.kill(process.pid, "SIGTERM");
  });
}
