import { loadWebhooks } from "../../src/cli/settings/webhooks.ts";
import type { Action } from "../../src/reducer/effects.ts";
import type { PodEvent } from "../../src/store/event.ts";
import type { Webhook } from "../../src/webhooks/webhook.ts";

export const AT = "2026-01-01T00:00:00.000Z";

/** From the Standard Webhooks example. */
export const SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";

/** From what a config file would list. */
export function webhooksOf(...list: readonly object[]): Webhook[] {
  const value = list.map((fields, n) => ({ name: `hook-${n}`, url: "http://[::1]", ...fields }));
  const webhooks = { file: "c.yaml", value, lineOf: () => 1 };
  return loadWebhooks({ webhook: undefined, "webhook-secret": undefined, webhooks }, {});
}

export function webhookOf(fields: object = {}): Webhook {
  return webhooksOf(fields)[0] as Webhook;
}

export function actionOf(pod: string, fields: Partial<Action> = {}): Action {
  return {
    v: 1,
    id: `action.${pod}`,
    type: "restart",
    at: AT,
    namespace: "default",
    pod,
    uid: `uid-${pod}`,
    labels: { app: "web" },
    container: "app",
    instance: 1,
    runtime: "external",
    reason: "LivenessFailed",
    message: "Liveness probe failed: status 500",
    ...fields,
  };
}

export function eventOf(name: string, fields: Partial<PodEvent> = {}): PodEvent {
  const namespace = "default";
  return {
    apiVersion: "v1",
    kind: "Event",
    metadata: { name: `${name}.1`, namespace, creationTimestamp: AT },
    involvedObject: { apiVersion: "v1", kind: "Pod", namespace, name, uid: `uid-${name}` },
    source: { component: "fleetprobe" },
    type: "Warning",
    reason: "BackOff",
    message: "Back-off restarting failed container",
    count: 1,
    firstTimestamp: AT,
    lastTimestamp: AT,
    ...fields,
  };
}
