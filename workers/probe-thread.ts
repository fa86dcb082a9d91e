import { once } from "node:events";
import { BatchRunner } from "../src/dispatch/pool/batch-runner.ts";
import type { ThreadSetup } from "../src/dispatch/pool/messages.ts";
import { Prober } from "../src/probes/prober.ts";

/** Runs the batches that arrive on the port, until the pool closes it. */
export default async function serve({ port, prober: options }: ThreadSetup): Promise<void> {
  const prober = new Prober(options);
  new BatchRunner(port, prober).start();
  await once(port, "close");
  prober.close();
}
