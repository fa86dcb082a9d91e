import { Counter } from "prom-client";
import { QueueConsumer } from "../../cluster/queue/consumer.ts";
import { capacityWithin } from "../../dispatch/limits.ts";
import { addGauge } from "../../metrics/registry.ts";
import { openPool } from "../pool.ts";
import type { Role, RoleContext } from "./role.ts";

/** Runs the probes that this process has offered to: a worker's, an agent's, or both. */
export async function proberRole({ link, registry, options }: RoleContext): Promise<Role> {
  const { membership } = link;
  const pool = await openPool(options);
  const capacity = capacityWithin(options.maxInFlight);

  const probesRun = new Counter({
    name: "fleetprobe_worker_probes_total",
    help: "Probes that this process was sent, by outcome.",
    labelNames: ["outcome"],
    registers: [registry],
  });
  const consumer = new QueueConsumer({
    link,
    pool,
    capacity,
    abilities: membership.offer.abilities,
    onResults(results) {
      for (const { outcome } of results) probesRun.inc({ outcome });
    },
  });
  const inFlightHelp = "Probes that this process is running.";
  addGauge(registry, "fleetprobe_worker_probes_in_flight", inFlightHelp, () => consumer.inFlight);
  membership.offer = { ...membership.offer, capacity };

  return {
    async stop() {
      membership.offer = { ...membership.offer, capacity: undefined };
      membership.beatNow();
      consumer.close();
      await pool.close();
    },
  };
}
