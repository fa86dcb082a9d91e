import { readFileSync } from "node:fs";

/** How many probes one process may have in flight. */
export interface Capacity {
  readonly network: number;
  readonly commands: number;
}

/** Each is a process on this host, so far fewer run at once than sockets do. */
const MAX_COMMANDS_IN_FLIGHT = 256;

/** The share of file handles that probes may take. The rest serve the API, Redis and files. */
const HANDLE_SHARE = 0.75;

export function capacityWithin(maxInFlight: number): Capacity {
  const handles = Math.floor(handleLimit() * HANDLE_SHARE);
  const network = Math.max(Math.min(maxInFlight, handles), 1);
  // A command holds two pipes in the helper, which has a handle limit of its own.
  return { network, commands: Math.min(Math.ceil(network / 4), MAX_COMMANDS_IN_FLIGHT) };
}

/** This process's limit on open files. */
export function handleLimit(): number {
  const soft = process.platform === "linux" ? limitFromProc() : limitFromReport();
  return Number(soft) || Infinity;
}

function limitFromProc(): string | undefined {
  return /^Max open files\s+(\S+)/m.exec(readFileSync("/proc/self/limits", "utf8"))?.[1];
}

function limitFromReport(): unknown {
  const report = process.report.getReport() as { userLimits?: { open_files?: { soft: unknown } } };
  return report.userLimits?.open_files?.soft;
}
