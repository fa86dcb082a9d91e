import { hash, randomUUID } from "node:crypto";
import { z } from "zod";
import {
  EXEC_ANNOTATION,
  LAST_APPLIED,
  type Labels,
  type PodDefinition,
  type PodRef,
} from "../model.ts";
import { type Fields, fieldsOf, itemsOf, type Reporter } from "./fields.ts";
import { validatorOf } from "./validate.ts";
import { dnsLabel, dnsName, labelValue, qualifiedName } from "./values.ts";

/** Kubernetes' own: no vowels, so that no suffix spells a word. */
const SUFFIX_ALPHABET = "bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_CHARACTERS = 5;
const MAX_PREFIX_CHARACTERS = 58;

const validateRef = validatorOf(
  z.object({ name: dnsName("name"), namespace: dnsLabel("namespace") }),
);

const validateTags = validatorOf(
  z.object({
    labels: z.record(qualifiedName("label key"), labelValue).optional(),
    annotations: z.record(qualifiedName("annotation key"), z.string()).optional(),
  }),
);

export interface Naming {
  /** For objects that name none. */
  readonly namespace: string;
  /** What the next name generated from this prefix is drawn from. Chance, if it is left out. */
  seedFor?(prefix: string): string;
}

export function readRef(metadata: Fields, naming: Naming, report: Reporter): PodRef | undefined {
  const ref = {
    name: unlessEmpty(metadata.name) ?? generatedName(metadata.generateName, naming),
    namespace: unlessEmpty(metadata.namespace) ?? naming.namespace,
  };
  return validateRef(ref, report);
}

function unlessEmpty(value: unknown): unknown {
  return value === "" ? undefined : value;
}

function generatedName(prefix: unknown, { seedFor }: Naming): string | undefined {
  if (typeof prefix !== "string" || prefix === "") return undefined;
  const bytes = hash("sha256", seedFor?.(prefix) ?? randomUUID(), "buffer");
  const letter = (byte: number) => SUFFIX_ALPHABET.charAt(byte % SUFFIX_ALPHABET.length);
  const suffix = Array.from(bytes.subarray(0, SUFFIX_CHARACTERS), letter).join("");
  return prefix.slice(0, MAX_PREFIX_CHARACTERS) + suffix;
}

/** Labels and annotations, each left out if it is empty. */
export function readTags(
  metadata: unknown,
  report: Reporter,
): Pick<PodDefinition, "labels" | "annotations"> | undefined {
  const exec = fieldsOf(fieldsOf(metadata).annotations)[EXEC_ANNOTATION];
  if (typeof exec === "string" && exec !== "host") {
    report.error("invalid-field", ["annotations", EXEC_ANNOTATION], 'must be "host", or absent');
  }

  const tags = validateTags(metadata ?? {}, report);
  if (!tags) return undefined;
  const { labels, annotations } = tags;
  delete annotations?.[LAST_APPLIED];
  return { ...(hasAny(labels) && { labels }), ...(hasAny(annotations) && { annotations }) };
}

function hasAny(tags: Labels | undefined): boolean {
  return tags !== undefined && Object.keys(tags).length > 0;
}

export function controllerOf(metadata: Fields): PodDefinition["owner"] {
  const owner = itemsOf(metadata.ownerReferences).find((item) => fieldsOf(item).controller);
  const { apiVersion, kind, name } = fieldsOf(owner);
  if (typeof apiVersion !== "string" || typeof kind !== "string" || typeof name !== "string") {
    return undefined;
  }
  return { apiVersion, kind, name };
}
