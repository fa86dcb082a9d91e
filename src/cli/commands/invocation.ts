import type { Logger } from "pino";
import type { Settings } from "../settings/table.ts";
import type { LogSink } from "../terminal/log-sink.ts";
import type { Outlet } from "../terminal/outlet.ts";

export const EXIT = { success: 0, failure: 1, badInput: 2 } as const;

/** What a command is run with. */
export interface Invocation<Options = unknown> {
  readonly operands: readonly string[];
  /** The values of its own flags. */
  readonly options: Options;
  readonly settings: Settings;
  readonly stdout: Outlet;
  readonly stderr: Outlet;
  readonly logger: Logger;
  readonly logs: LogSink;
}
