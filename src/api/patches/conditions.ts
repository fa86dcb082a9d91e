import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { GivenCondition } from "../../reducer/inputs.ts";
import { isMapping } from "../../spec/kubernetes/fields.ts";
import type { PodCondition } from "../../status/types.ts";
import { validated } from "../http/body.ts";
import { type ApiError, invalid } from "../http/status.ts";
import { POD_PATCH_TYPES, STRATEGIC_PATCH } from "./pod.ts";

const JSON_PATCH = "application/json-patch+json";
export const PATCH_TYPES = [...POD_PATCH_TYPES, JSON_PATCH];

const MAX_CONDITIONS = 64;
const ONLY_CONDITIONS = "only status.conditions can be patched";
const NO_REMOVAL = 'a condition cannot be removed; set its status to "False"';

/** These follow from the pod's state. */
const OWN_TYPES = new Set([
  "PodScheduled",
  "PodReadyToStartContainers",
  "Initialized",
  "ContainersReady",
  "Ready",
  "DisruptionTarget",
]);

const conditionSchema = z.object({
  type: z
    .string("must be a name such as example.com/in-rotation")
    .regex(/^([a-z0-9.-]{1,253}\/)?[A-Za-z0-9][\w.-]{0,62}$/),
  status: z.enum(["True", "False", "Unknown"]),
  reason: z.string().max(256).nullish(),
  message: z.string().max(4096).nullish(),
  $patch: z.never(NO_REMOVAL).optional(),
});

const resultSchema = z.object({
  status: z.object({ conditions: z.array(conditionSchema).max(MAX_CONDITIONS) }),
});

const mergePatchSchema = z.object({
  spec: z.never(ONLY_CONDITIONS).optional(),
  status: z.strictObject(
    {
      conditions: z.array(z.unknown()).default([]),
      "$setElementOrder/conditions": z.unknown().optional(),
    },
    ONLY_CONDITIONS,
  ),
});

const operationSchema = z.object({
  op: z.enum(["add", "replace", "remove", "test"]),
  path: z.string(),
  value: z.unknown().optional(),
});

const CONDITION_POINTER = /^\/status\/conditions(?:\/(\d+|-)(?:\/([a-z][A-Za-z]*))?)?$/;

/** The conditions that a patch of a pod's status adds or changes. Those that it leaves out stay. */
export function conditionsSetBy(
  patch: unknown,
  mediaType: string,
  current: readonly PodCondition[],
): GivenCondition[] {
  const listed =
    mediaType === JSON_PATCH ? jsonPatched(patch, current) : merged(patch, mediaType, current);
  const { status } = validated("Patch", resultSchema, { status: { conditions: listed } });

  const changed: GivenCondition[] = [];
  for (const [index, condition] of status.conditions.entries()) {
    const given = essentials(condition);
    const before = current.find(({ type }) => type === given.type);
    if (!OWN_TYPES.has(given.type)) {
      if (!before || !isDeepStrictEqual(given, essentials(before))) changed.push(given);
    } else if (given.status !== before?.status) {
      // Clients often send back the whole list, so only a change to one of ours is an error.
      const message = `${given.type} is set by fleetprobe; list a type of your own in spec.readinessGates`;
      throw refusal(`status.conditions[${index}].type`, message);
    }
  }
  return changed;
}

function essentials(condition: z.infer<typeof conditionSchema>): GivenCondition {
  const { type, status, reason, message } = condition;
  return { type, status, ...(reason && { reason }), ...(message && { message }) };
}

function merged(patch: unknown, mediaType: string, current: readonly PodCondition[]): unknown[] {
  const { conditions } = validated("Patch", mergePatchSchema, patch).status;
  if (mediaType !== STRATEGIC_PATCH) return conditions;
  // A strategic patch merges each entry into the one of the same type.
  return conditions.map((entry) =>
    isMapping(entry) ? { ...current.find(({ type }) => type === entry.type), ...entry } : entry,
  );
}

function jsonPatched(patch: unknown, current: readonly PodCondition[]): unknown {
  const status: Record<string, unknown> = { conditions: structuredClone(current) };
  for (const operation of validated("Patch", z.array(operationSchema), patch)) {
    const [pointer, index, field] = CONDITION_POINTER.exec(operation.path) ?? [];
    if (!pointer) throw refusal(operation.path, ONLY_CONDITIONS);
    if (operation.op === "remove" && !field) throw refusal(operation.path, NO_REMOVAL);

    const list = Array.isArray(status.conditions) ? status.conditions : [];
    const position = index === "-" ? list.length : Number(index);
    if (index === undefined) {
      operate(operation, status, "conditions");
    } else if (field !== undefined) {
      operate(operation, list[position], field);
    } else if (operation.op === "add" && position <= list.length) {
      list.splice(position, 0, operation.value);
    } else {
      operate(operation, position < list.length ? list : undefined, String(position));
    }
  }
  return status.conditions;
}

function operate(operation: z.infer<typeof operationSchema>, parent: unknown, key: string): void {
  const { op, path, value } = operation;
  if (typeof parent !== "object" || parent === null) throw refusal(path, "there is no such path");
  const target = parent as Record<string, unknown>;
  if (op === "test") {
    if (!isDeepStrictEqual(target[key], value)) throw refusal(path, "the test failed");
  } else {
    target[key] = op === "remove" ? undefined : value;
  }
}

function refusal(field: string, message: string): ApiError {
  return invalid({ kind: "Patch" }, [{ field, message }]);
}
