import { statSync } from "node:fs";
import type { ParsedDocument } from "../spec/files/document.ts";
import { FileFinder, type ManifestFile } from "../spec/files/find.ts";
import { parseDocuments } from "../spec/files/parse.ts";
import { decodeText } from "../spec/files/text.ts";
import { fieldsOf } from "../spec/kubernetes/fields.ts";
import { MIB } from "../spec/limits.ts";
import { STDIN_PATHS } from "../spec/loader/protocol.ts";
import { codeOf, UserError } from "../support/errors.ts";
import { parseScenario, type Scenario } from "./format/scenario.ts";

/** A larger file is taken for a manifest, and left to the loader's thread. */
const MAX_SCENARIO_BYTES = MIB;

const SCENARIO_KEYS = ["behaviour", "behavior", "timeline", "runFor", "expect", "spec"];
const MANIFEST_KEYS = ["apiVersion", "kind", "metadata", "services"];

export interface SortedFiles {
  readonly scenarios: Scenario[];
  /** The paths that hold anything else, or that cannot be read. The loader says why. */
  readonly manifests: string[];
}

/** Tells scenario files from manifests by their content. Throws `UserError` for a bad scenario. */
export function sortFiles(paths: readonly string[]): SortedFiles {
  const finder = new FileFinder();
  const sorted: SortedFiles = { scenarios: [], manifests: [] };

  for (const path of paths) {
    const files = STDIN_PATHS.includes(path) ? [] : [...finder.find(path)];
    const others: string[] = [];
    for (const file of files) {
      const documents = documentsOf(file);
      if (!documents.some(isScenario)) {
        others.push(file.name);
        continue;
      }
      for (const { value, lineOf } of documents) {
        sorted.scenarios.push(parseScenario(value, { file: file.name, lineOf }));
      }
    }
    sorted.manifests.push(...(others.length === files.length ? [path] : others));
  }
  return sorted;
}

/** A pipe can be read only once, so it is not looked into. */
function documentsOf({ name, read }: ManifestFile): ParsedDocument[] {
  try {
    const stats = statSync(name);
    if (!stats.isFile() || stats.size > MAX_SCENARIO_BYTES) return [];
    return parseDocuments(decodeText(read()), name);
  } catch (error) {
    if (error instanceof UserError || codeOf(error)) return [];
    throw error;
  }
}

function isScenario({ value }: ParsedDocument): boolean {
  const has = (key: string) => Object.hasOwn(fieldsOf(value), key);
  return SCENARIO_KEYS.some(has) && !MANIFEST_KEYS.some(has);
}
