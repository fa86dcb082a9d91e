import type { Link } from "../../cluster/link.ts";
import { whileSteward } from "../../cluster/steward/while-steward.ts";
import type { Profile } from "../../cluster/view.ts";
import { WebhookCursors } from "../../store/redis/webhook-cursors.ts";
import { differences, type Fingerprints, fingerprintsOf } from "../../webhooks/agreement.ts";
import { Deliveries } from "../../webhooks/deliveries.ts";
import { feedsOf, MAX_AGE_LIMIT_MS, type Webhook } from "../../webhooks/webhook.ts";
import type { Role, RoleContext } from "./role.ts";

const KEEP_EVERY_MS = 60_000;

/** Delivers the webhooks for the whole deployment, whenever this controller is the steward. */
export function webhooksRole({ link, reader, registry, options }: RoleContext): Role {
  const { webhooks = [] } = options;
  const { clock, logger, membership } = link;
  const deliveries = new Deliveries({ webhooks, store: reader, clock, registry, logger });
  const cursors = new WebhookCursors(link.redis, link.keys, MAX_AGE_LIMIT_MS);

  keepCursors(link, cursors, webhooks);
  warnOfDifferences(link, fingerprintsOf(webhooks));
  whileSteward(link, (signal, token) => {
    const lease = { holder: membership.id, token };
    signal.addEventListener("abort", () => deliveries.halt());
    deliveries.begin({
      load: (webhook, feed) => cursors.keep(webhook, feed),
      save: (webhook, feed, id) => cursors.move(webhook, feed, id, lease),
    });
  });
  return { stop: () => deliveries.close() };
}

/** Every controller does this, so that a webhook misses nothing while the steward lacks it. */
function keepCursors(link: Link, cursors: WebhookCursors, webhooks: readonly Webhook[]): void {
  let kept = { epoch: 0, untilMs: 0 };
  link.membership.on("view", ({ epoch }) => {
    const nowMs = link.clock.now();
    if (epoch === kept.epoch && nowMs < kept.untilMs) return;

    kept = { epoch, untilMs: nowMs + KEEP_EVERY_MS };
    const keeping = webhooks.flatMap((webhook) =>
      feedsOf(webhook).map((feed) => cursors.keep(webhook.name, feed)),
    );
    Promise.all(keeping).catch(() => {
      kept.untilMs = 0;
    });
  });
}

/** Tells the other controllers what this one has, and warns once of each that has something else. */
function warnOfDifferences({ membership, logger }: Link, ours: Fingerprints): void {
  membership.offer = { ...membership.offer, webhooks: ours };

  let compared: readonly Profile[] = [];
  membership.on("view", ({ members }) => {
    if (members === compared) return;
    const known = new Set(compared.map(({ id }) => id));
    compared = members;

    for (const member of members) {
      if (!member.controller || known.has(member.id)) continue;
      const names = differences(ours, member.webhooks ?? {});
      if (names.length === 0) continue;
      logger.warn(
        `Controller ${member.id} differs from this one in the webhooks ${names.join(", ")}. ` +
          "One controller at a time delivers, by its own settings; give them all the same",
      );
    }
  });
}
