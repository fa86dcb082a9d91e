import { createReadStream } from "node:fs";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { ParseError } from "../../spec/files/document.ts";
import { decodeText } from "../../spec/files/text.ts";
import { parseYamlDocuments } from "../../spec/files/yaml.ts";
import { likelyMeant } from "../../spec/problems/spelling.ts";
import { codeOf, messageOf, UserError } from "../../support/errors.ts";
import { type Layer, SETTING_NAMES, type Section, settingNamed } from "./table.ts";
import type { ValueKind } from "./values.ts";

const MAX_CONFIG_BYTES = 1024 * 1024;

/** Reads the settings of a YAML or JSON file, and adds what is wrong with its keys to `problems`. */
export async function readConfigFile(file: string, problems: string[]): Promise<Layer> {
  const [document, ...others] = (await readDocuments(file)).filter(({ value }) => value != null);
  if (!document) return {};

  const { value: keys } = document;
  if (others.length > 0 || typeof keys !== "object" || keys === null || Array.isArray(keys)) {
    throw new UserError(`${file}: a config file is one document of "key: value" lines`);
  }
  if ("apiVersion" in keys) {
    throw new UserError(`${file} is a manifest, not a config file; give it without --config`);
  }

  const layer: Layer = {};
  for (const [key, value] of Object.entries(keys)) {
    if (key === "webhooks") {
      const lineOf: Section["lineOf"] = (path) => document.lineOf([key, ...path]);
      layer.webhooks = { file, value: value ?? [], lineOf };
      continue;
    }
    const place = `${file}:${document.lineOf([key])}`;
    const name = SETTING_NAMES.find((known) => known === key);
    if (!name) {
      problems.push(`${place}: unknown setting ${JSON.stringify(key)}; ${hintFor(key)}`);
      continue;
    }
    if (value === null || (Array.isArray(value) && value.length === 0)) continue;

    const { kind } = settingNamed(name);
    const source = `${place}: ${name}`;
    const text = textOf(value, kind);
    if (text === undefined) {
      problems.push(`${source} must be ${kind.expected}, written as a string`);
    } else {
      layer[name] = { text, source, directory: dirname(file) };
    }
  }
  return layer;
}

async function readDocuments(file: string): Promise<ReturnType<typeof parseYamlDocuments>> {
  try {
    const bytes = await buffer(createReadStream(file, { end: MAX_CONFIG_BYTES }));
    if (bytes.length > MAX_CONFIG_BYTES) throw new Error("it is larger than 1 MiB");
    return parseYamlDocuments(decodeText(bytes));
  } catch (error) {
    if (error instanceof ParseError && error.line !== undefined) {
      throw new UserError(`${file}:${error.line}: ${error.message}`);
    }
    const why = codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error);
    throw new UserError(`cannot read the config file ${file}: ${why}`);
  }
}

/** A number is not taken for text, because YAML would have turned a token of 0123 into 83. */
function textOf(value: unknown, kind: ValueKind<unknown>): string | undefined {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) {
    const isList = kind.yaml === "list" && value.every((item) => typeof item === "string");
    return isList ? value.join(",") : undefined;
  }
  return kind.yaml && typeof value !== "object" ? String(value) : undefined;
}

function hintFor(key: string): string {
  const meant = likelyMeant(key.replace(/^fleetprobe/i, ""), SETTING_NAMES);
  return meant ? `write "${meant}"` : `the settings are ${SETTING_NAMES.join(", ")}`;
}
