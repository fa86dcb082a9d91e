import type { Schema } from "js-yaml";
import type { ParsedDocument } from "./document.ts";
import { parseJsonDocuments } from "./json.ts";
import { parseYamlDocuments } from "./yaml.ts";

/** Brackets and then a quoted key, or a comment of the kind that people put in JSON. */
const STARTS_AS_JSON = /^\s*(?:\[\s*)?(?:\{\s*)?\/[/*]|^\s*(?:\[\s*)?\{\s*"/;

/** Parses JSON or YAML, told apart by their content, as kubectl does. Throws `ParseError`. */
export function parseDocuments(text: string, fileName: string, schema?: Schema): ParsedDocument[] {
  if (!STARTS_AS_JSON.test(text)) return parseYamlDocuments(text, { schema });
  try {
    return parseJsonDocuments(text);
  } catch (error) {
    // Broken JSON is not retried as YAML, which would take a comment for part of the next key.
    const meantAsYaml = /\.ya?ml$/i.test(fileName) || /^---/m.test(text);
    if (meantAsYaml) return parseYamlDocuments(text, { schema });
    throw error;
  }
}
