import { serveLogs } from "../../cluster/logs/serve.ts";
import type { Fleet } from "../../controller/fleet/fleet.ts";
import type { AdoptedRuntime } from "../../runtimes/adopted.ts";
import { Adoption } from "../adoption.ts";
import type { Role, RoleContext } from "./role.ts";

/** An agent whose runtime adopts its containers. It is handed the actions of this node's pods. */
export function adopterRole(
  { link, options }: RoleContext,
  runtime: AdoptedRuntime,
  fleet: Fleet,
): Role {
  const adoption = new Adoption({
    runtime,
    fleet,
    clock: link.clock,
    logger: options.logger,
    storeNowMs: () => link.clock.redisNow(),
    isOurs: (pod) => pod.runtime === options.runtime && pod.node === options.node,
  });
  const closeLogs = runtime.logs && serveLogs(link.mailbox, runtime.logs);

  return {
    async stop() {
      closeLogs?.();
      await adoption.close();
    },
  };
}
