import { setTimeout as sleep } from "node:timers/promises";
import { COMMAND } from "../../cluster/agents.ts";
import type { Errand } from "../../cluster/errands/protocol.ts";
import { serveLogs } from "../../cluster/logs/serve.ts";
import { ProcessRuntime } from "../../runtimes/process/runtime.ts";
import type { Role, RoleContext } from "./role.ts";

const MAX_REPORTS_PER_CALL = 500;

/** How long a stop waits for the last exits to be stored. The next agent makes up for the rest. */
const LAST_REPORTS_MS = 1000;

/** Carries out the commands for this node's managed containers, and says what came of them. */
export function agentRole({ link, router, options }: RoleContext): Role {
  // Reports only answer commands, so while no controller can be reached these cannot pile up.
  const unsent: Errand[] = [];
  let sending: Promise<void> | undefined;

  async function sendAll(): Promise<void> {
    while (unsent.length > 0) await router.insist(unsent.splice(0, MAX_REPORTS_PER_CALL));
    sending = undefined;
  }

  const runtime = new ProcessRuntime({
    host: options.host,
    access: options.access,
    logger: options.logger,
    onReport({ namespace, name }, report) {
      unsent.push({ type: "runtimeReport", pod: { namespace, name }, report });
      sending ??= sendAll();
    },
  });
  link.mailbox.on(COMMAND, (command) => runtime.execute(command));
  const closeLogs = serveLogs(link.mailbox, runtime.logs);

  return {
    async stop() {
      await runtime.close();
      closeLogs();
      await Promise.race([sending, sleep(LAST_REPORTS_MS, undefined, { ref: false })]);
    },
  };
}
