import { type Logger, pino } from "pino";
import type { LogSink } from "./log-sink.ts";

export function createLogger(level: string, sink: LogSink): Logger {
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    sink,
  );
}
