/** Compose's `!reset` and `!override`, which say how a value meets the one that it inherits. */
import {
  defineMappingTag,
  defineScalarTag,
  defineSequenceTag,
  mapTag,
  seqTag,
  type TagDefinition,
} from "js-yaml";

const replacing = new WeakSet<object>();

/** It was tagged `!override`, so nothing inherited is merged into it. */
export function isReplacing(value: unknown): boolean {
  return typeof value === "object" && value !== null && replacing.has(value);
}

function marked<T extends object>(value: T): T {
  replacing.add(value);
  return value;
}

const identify = () => false;
const { addItem } = seqTag;
const { addPair, has, keys, get } = mapTag;

/** Whatever follows `!reset` is read as null. */
export const COMPOSE_TAGS: readonly TagDefinition[] = [
  defineScalarTag("!reset", { resolve: () => null, identify }),
  defineSequenceTag<unknown[], null>("!reset", {
    create: () => [],
    addItem,
    finalize: () => null,
    identify,
  }),
  defineMappingTag<Record<string, unknown>, null>("!reset", {
    create: () => ({}),
    addPair,
    has,
    keys: () => [],
    get: () => undefined,
    finalize: () => null,
    identify,
  }),
  defineScalarTag("!override", { resolve: (source) => source, identify }),
  defineSequenceTag<unknown[]>("!override", { create: () => marked([]), addItem, identify }),
  defineMappingTag<Record<string, unknown>>("!override", {
    create: () => marked({}),
    addPair,
    has,
    keys,
    get,
    identify,
  }),
];
