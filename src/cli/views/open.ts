import type { Fleet } from "../../controller/fleet.ts";
import type { Invocation } from "../commands/invocation.ts";
import { openLineView } from "./lines.ts";
import { openLiveTable } from "./live-table.ts";
import type { View } from "./view.ts";

export async function openView(
  { settings, stdout, logs, logger }: Invocation,
  fleet: Fleet,
  url: string,
): Promise<View | undefined> {
  const { output } = settings;
  if (output === "none") return undefined;
  if (output === "json" || output === "text") return openLineView(fleet, stdout, output);
  if (stdout.isTerminal) return openLiveTable({ fleet, url, stdout, logs });
  if (output === "auto") return openLineView(fleet, stdout, "json");

  logger.warn("The live table needs a terminal, so the output is text");
  return openLineView(fleet, stdout, "text");
}
