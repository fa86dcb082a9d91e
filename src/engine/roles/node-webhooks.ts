import { Deliveries } from "../../webhooks/deliveries.ts";
import type { Webhook } from "../../webhooks/webhook.ts";
import type { Role, RoleContext } from "./role.ts";

/** An agent's own webhooks. They are told of its node's pods, for as long as it runs. */
export function nodeWebhooksRole(
  { link, reader, registry, options }: RoleContext,
  given: readonly Webhook[],
): Role {
  const { node, logger } = options;
  const webhooks = given.map((webhook) => ({ ...webhook, choice: { ...webhook.choice, node } }));
  const deliveries = new Deliveries({
    webhooks,
    store: reader,
    clock: link.clock,
    registry,
    logger,
  });
  deliveries.begin({ load: (_, feed) => reader[feed].head(), save: async () => {} });
  return { stop: () => deliveries.close() };
}
