/** Prometheus' file_sd and http_sd: a list of groups, each with `targets` and `labels`. */
import { UserError } from "../../../support/errors.ts";
import { type ParsedDocument, ParseError } from "../../files/document.ts";
import { parseDocuments } from "../../files/parse.ts";
import { TEXT_YAML } from "../../files/yaml-schema.ts";
import { type Fields, isMapping, quote } from "../../kubernetes/fields.ts";
import { labelsOf } from "../names.ts";
import type { Row } from "./row.ts";

const SHAPE = 'write [{"targets": ["HOST:PORT"], "labels": {}}], or [] for no target';

/** Throws `ParseError` if the text as a whole is unusable. */
export function* discoveredRows(text: string, fileName: string, nameLabel: string): Generator<Row> {
  const documents = parseDocuments(text, fileName, TEXT_YAML);
  if (documents.length === 0) throw new ParseError(`this holds no list; ${SHAPE}`);
  for (const { value, lineOf } of documents) {
    if (!Array.isArray(value)) throw new ParseError(`this is not a list; ${SHAPE}`, lineOf([]));
    for (const [index, group] of value.entries()) {
      yield* rowsOfGroup(group, nameLabel, (path) => lineOf([index, ...path]));
    }
  }
}

function* rowsOfGroup(
  group: unknown,
  nameLabel: string,
  lineOf: ParsedDocument["lineOf"],
): Generator<Row> {
  if (!isMapping(group) || !("targets" in group)) {
    throw new ParseError(`this group has no "targets"; ${SHAPE}`, lineOf([]));
  }
  const unknown = Object.keys(group).find((key) => key !== "targets" && key !== "labels");
  if (unknown !== undefined) {
    const message = `a group has only "targets" and "labels"; remove ${quote(unknown)}`;
    throw new ParseError(message, lineOf([unknown]));
  }
  const [targets, written] = [group.targets ?? [], group.labels ?? {}];
  if (!Array.isArray(targets)) {
    throw new ParseError('"targets" must be a list; put it in brackets', lineOf(["targets"]));
  }
  if (!isMapping(written)) {
    throw new ParseError('"labels" must be a mapping of names to text', lineOf(["labels"]));
  }

  const texts = textsOf(written, lineOf);
  // A label is the whole group's, so it cannot tell two targets apart.
  const name = targets.length === 1 ? texts.get(nameLabel) : undefined;
  const labels = labelsOf([...texts].filter(([key]) => !key.startsWith("__")));
  for (const [index, address] of targets.entries()) {
    const read = () => {
      if (typeof address === "string") return { address, name, labels };
      throw new UserError('a target must be text, such as "10.0.0.1:8080"');
    };
    yield { read, line: () => lineOf(["targets", index]) };
  }
}

function textsOf(labels: Fields, lineOf: ParsedDocument["lineOf"]): Map<string, string> {
  const texts = new Map<string, string>();
  for (const [key, value] of Object.entries(labels)) {
    if (value === null) continue;
    if (typeof value === "object") {
      throw new ParseError(`the label ${quote(key)} must be text`, lineOf(["labels", key]));
    }
    texts.set(key, String(value));
  }
  return texts;
}
