import { constructFromEvents, YAMLException } from "js-yaml";
import { MAX_YAML_CHARACTERS, MIB } from "../limits.ts";
import { lineFinder, offsetOf, once, type ParsedDocument, ParseError } from "./document.ts";
import { checkAliases, documentPlaces, eventsOf } from "./yaml-events.ts";
import { KUBERNETES_YAML } from "./yaml-schema.ts";

/** Parses every document that is not empty. Throws `ParseError`. */
export function parseYamlDocuments(text: string): ParsedDocument[] {
  // Positions cost more memory than values, so the text is parsed again if one is needed.
  const places = once(() => documentPlaces(text));
  const lineAt = lineFinder(text);

  return valuesOf(text)
    .map<ParsedDocument>((value, index) => ({
      value,
      lineOf(path) {
        const root = places()[index];
        return root && lineAt(offsetOf(root, path));
      },
    }))
    .filter(({ value }) => value !== null && value !== undefined);
}

function valuesOf(text: string): unknown[] {
  if (text.length > MAX_YAML_CHARACTERS) {
    const limit = `${MAX_YAML_CHARACTERS / MIB} MiB`;
    throw new ParseError(`YAML is limited to ${limit} a file; split it, or use JSON`);
  }
  try {
    const events = eventsOf(text);
    checkAliases(text, events);
    // Merges come through aliases, which are already bounded.
    const options = { source: text, schema: KUBERNETES_YAML, maxTotalMergeKeys: -1 };
    return constructFromEvents(events, options);
  } catch (error) {
    throw error instanceof YAMLException ? explain(error, text) : error;
  }
}

const TEMPLATE_LINE = /^[^"'#]*\{\{/;
const TEMPLATE = "this template was not rendered; render it first, as with `helm template`";

/** What is often wrong on or next to the line where the parser gives up. */
const CAUSES: readonly (readonly [RegExp, string])[] = [
  [TEMPLATE_LINE, TEMPLATE],
  [/^ *\t\s*[^\s#]/, "this line is indented with a tab, which YAML forbids; indent with spaces"],
  [/(^ *|[:-])\u00a0/, "this line has a no-break space, as pasted text may; use a plain space"],
  [/^(<{7}|={7}|>{7})( |$)/, "this is a merge conflict marker; resolve the conflict"],
];

/** The library's own message quotes the source, which may hold secrets, so it is not used. */
function explain({ reason, mark }: YAMLException, text: string): ParseError {
  if (!mark) return new ParseError(`invalid YAML: ${reason}`);

  const line = mark.line + 1;
  if (reason.includes("duplicated mapping key")) {
    const fix = 'remove one, or put "---" between two documents';
    return new ParseError(`this key is given twice; ${fix}`, line);
  }

  const fence = /^```/m.exec(text);
  if (fence) {
    const message = "this is a Markdown code fence; keep only the lines between the fences";
    return new ParseError(message, lineFinder(text)(fence.index));
  }

  const lines = text.split("\n", line + 1);
  for (const suspect of [line, line - 1, line + 1]) {
    const cause = CAUSES.find(([pattern]) => pattern.test(lines[suspect - 1] ?? ""));
    if (cause) return new ParseError(cause[1], suspect);
  }

  // To YAML, `{{ x }}` is a mapping used as a key, for which the library gives no exact line.
  if (reason.includes("complex keys")) {
    const index = text.split("\n").findIndex((written) => TEMPLATE_LINE.test(written));
    if (index >= 0) return new ParseError(TEMPLATE, index + 1);
  }
  return new ParseError(`invalid YAML: ${reason}`, line);
}
