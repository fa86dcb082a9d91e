import {
  binaryTag,
  boolYaml11Tag,
  CORE_SCHEMA,
  defineScalarTag,
  intYaml11Tag,
  mergeTag,
  NOT_RESOLVED,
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

/** YAML as Kubernetes reads it: `yes` is true, `0644` is octal, `<<` merges, a date is text. */
export const KUBERNETES_YAML: Schema = CORE_SCHEMA.withTags(
  boolYaml11Tag,
  integerTag,
  binaryTextTag,
  dateTextTag,
  mergeTag,
  ...COMPOSE_TAGS,
);
