import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

/** Where this user's fleetprobe keeps what has to outlive a process. It may not exist yet. */
export function stateFolder(): string {
  const stateHome = process.env.XDG_STATE_HOME;
  // The XDG specification says to ignore a relative path.
  const base = stateHome && isAbsolute(stateHome) ? stateHome : join(homedir(), ".local", "state");
  return join(base, "fleetprobe");
}
