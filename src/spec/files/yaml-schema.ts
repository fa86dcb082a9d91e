import {
  binaryTag,
  boolYaml11Tag,
  CORE_SCHEMA,
  defineScalarTag,
  FAILSAFE_SCHEMA,
  intYaml11Tag,
  mergeTag,
  NOT_RESOLVED,
  nullCoreTag,
  type Schema,
  timestampTag,
} from "js-yaml";
import { COMPOSE_TAGS } from "./compose-tags.ts";

/** YAML 1.1's integers without base 60, so that `8080:22` stays text, and with `0o644`. */
const integerTag = defineScalarTag(intYaml11Tag.tagName, {
  ...intYaml11Tag,
  resolve: (source, isExplicit, tagName) =>
    source.includes(":")
      ? NOT_RESOLVED
      : intYaml11Tag.resolve(source.replace(/^0o(?=[0-7])/, "0"), isExplicit, tagName),
});

/** Python's YAML writer puts `!!binary` on the bytes of a Secret. JSON has only text for them. */
const binaryTextTag = defineScalarTag(binaryTag.tagName, {
  resolve: (source) => Buffer.from(source, "base64").toString(),
  identify: () => false,
});

const dateTextTag = defineScalarTag(timestampTag.tagName, {
  resolve: (source) => source,
  identify: () => false,
});

/** `0644` is octal, `<<` merges, a date is text, and so are `yes`, `off` and `n`. */
const COMPOSE_YAML = CORE_SCHEMA.withTags(
  integerTag,
  binaryTextTag,
  dateTextTag,
  mergeTag,
  ...COMPOSE_TAGS,
);

/** To Kubernetes those words are booleans, even as keys. */
const KUBERNETES_YAML = COMPOSE_YAML.withTags(boolYaml11Tag);

/** For files whose every value is text, so that `1.20`, `010` and `no` stay as they are written. */
export const TEXT_YAML: Schema = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);

/** Goes by the keys at the margin, since the wrong schema may not parse the text at all. */
export function schemaFor(text: string): Schema {
  const isCompose = /^services:/m.test(text) && !/^(?:kind|apiVersion):/m.test(text);
  return isCompose ? COMPOSE_YAML : KUBERNETES_YAML;
}
