#!/usr/bin/env node
import { CommanderError } from "commander";
import { codeOf, UserError } from "../support/errors.ts";
import { printable } from "../support/text.ts";
import { EXIT } from "./commands/invocation.ts";
import { parseCommandLine } from "./program.ts";
import { resolveSettings, unknownVariables } from "./settings/resolve.ts";
import { LogSink } from "./terminal/log-sink.ts";
import { openStandardOutlets } from "./terminal/outlet.ts";

const { stdout, stderr } = openStandardOutlets();

// Commander and Node's own warnings write to these streams, whose reader may be gone.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (codeOf(error) !== "EPIPE" && codeOf(error) !== "EIO") throw error;
  });
}

const exitCode = await main(process.argv.slice(2)).catch(explain);
await Promise.all([stdout.drained(), stderr.drained()]);
// Waiting for the event loop to empty would wait for a stdin that was never closed.
process.exit(exitCode);

async function main(args: readonly string[]): Promise<number> {
  const { command, operands, flags, options } = parseCommandLine(args);
  const settings = await resolveSettings(flags, process.env, command.flagOnly);
  const [{ execute }, { createLogger }] = await Promise.all([
    command.load(),
    import("./terminal/logger.ts"),
  ]);
  const logs = new LogSink(stderr);
  const logger = createLogger(settings["log-level"], logs);
  for (const name of unknownVariables(process.env)) {
    logger.warn(`The variable ${name} is not a setting, and is ignored; check its spelling`);
  }

  const code = await execute({ operands, options, settings, stdout, stderr, logger, logs });
  await stdout.drained();
  if (stdout.failure) throw new UserError(`cannot write to stdout: ${stdout.failure.message}`);
  return code;
}

function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.success : EXIT.badInput;
  if (!(error instanceof UserError)) throw error;

  const lines = error.message.split("\n").map(printable);
  stderr.write(`${lines.length === 1 ? "error: " : ""}${lines.join("\n")}\n`);
  return EXIT.badInput;
}
