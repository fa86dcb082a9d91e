import { MAX_WEBHOOKS } from "../../webhooks/webhook.ts";
import { SETTING_NAMES, type Setting, settingNamed } from "../settings/table.ts";
import { webhookSchema } from "../settings/webhook-schema.ts";
import { type JsonSchema, jsonSchemaOf } from "./convert.ts";

export function configSchema(): JsonSchema {
  const settings = SETTING_NAMES.map((name) => [name, settingSchema(settingNamed(name))]);
  const webhook = jsonSchemaOf(webhookSchema({ env: {}, directory: "." }));
  const webhooks = { type: ["array", "null"], items: webhook, maxItems: MAX_WEBHOOKS };
  return {
    // A file whose lines are all comments is null.
    anyOf: [
      { type: "null" },
      {
        type: "object",
        properties: { ...Object.fromEntries(settings), webhooks },
        additionalProperties: false,
      },
    ],
  };
}

function settingSchema({ kind, help, default: fallback }: Setting): object {
  const defaults = fallback === undefined ? "" : ` Default: ${fallback}.`;
  const description = `${help}. It must be ${kind.expected}.${defaults}`;
  if (kind.choices) return { description, enum: [...kind.choices, null] };
  if (kind.yaml === "list") {
    return { description, type: ["array", "string", "null"], items: { type: "string" } };
  }
  return { description, type: [...(kind.yaml ? [kind.yaml] : []), "string", "null"] };
}
