import { messageOf } from "../../support/errors.ts";
import { MAX_DOCUMENTS, MAX_NESTING } from "../limits.ts";
import {
  lineFinder,
  offsetOf,
  type ParsedDocument,
  ParseError,
  type Place,
  placeAt,
  tooManyDocuments,
  UNRENDERED,
} from "./document.ts";

const QUOTE_OR_BRACKET = /["[\]{}]/g;
const OTHER_TOKEN = /[[\]{}:,]|-?\d[\d.eE+-]*|true|false|null/y;
const NOT_SPACE = /[^ \t\r\n]/g;

/** Parses one JSON value or several in a row, as `jq` prints them. Throws `ParseError`. */
export function parseJsonDocuments(text: string): ParsedDocument[] {
  const lineAt = lineFinder(text);
  const documents: ParsedDocument[] = [];

  for (let next = skipSpace(text, 0); next < text.length; ) {
    const start = next;
    const end = Math.max(endOfValue(text, start), start + 1);
    const source = text.slice(start, end);
    const root = placeAt(start, () => childrenOf(text, start));
    try {
      documents.push({ value: JSON.parse(source), lineOf: (path) => lineAt(offsetOf(root, path)) });
    } catch (error) {
      const offset = faultIn(source, messageOf(error));
      const cause = explain(text, start + offset, messageOf(error));
      throw new ParseError(`invalid JSON: ${cause}`, lineAt(start + offset));
    }
    if (documents.length > MAX_DOCUMENTS) throw tooManyDocuments();
    next = skipSpace(text, end);
  }
  return documents;
}

function skipSpace(text: string, offset: number): number {
  NOT_SPACE.lastIndex = offset;
  return NOT_SPACE.test(text) ? NOT_SPACE.lastIndex - 1 : text.length;
}

/** The same offset, if no token starts there. */
function endOfToken(text: string, offset: number): number {
  if (text[offset] === '"') return endOfString(text, offset) ?? offset;
  OTHER_TOKEN.lastIndex = offset;
  return OTHER_TOKEN.test(text) ? OTHER_TOKEN.lastIndex : offset;
}

/** Gives undefined if the string is never closed. */
function endOfString(text: string, start: number): number | undefined {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return undefined;
}

function endOfValue(text: string, start: number): number {
  if (text[start] !== "{" && text[start] !== "[") return endOfToken(text, start);

  let depth = 0;
  QUOTE_OR_BRACKET.lastIndex = start;
  while (QUOTE_OR_BRACKET.test(text)) {
    const last = text[QUOTE_OR_BRACKET.lastIndex - 1];
    if (last === '"') {
      QUOTE_OR_BRACKET.lastIndex = endOfString(text, QUOTE_OR_BRACKET.lastIndex - 1) ?? text.length;
    } else if (last === "{" || last === "[") {
      depth++;
    } else if (--depth === 0) return QUOTE_OR_BRACKET.lastIndex;
    if (depth > MAX_NESTING) {
      const line = lineFinder(text)(QUOTE_OR_BRACKET.lastIndex - 1);
      throw new ParseError(`nesting is limited to ${MAX_NESTING} levels; flatten this value`, line);
    }
  }
  return text.length;
}

/** The fields or items of the valid value at `start`. */
function* childrenOf(text: string, start: number): Generator<[string | number, Place]> {
  const isObject = text[start] === "{";
  if (!isObject && text[start] !== "[") return;

  let offset = skipSpace(text, start + 1);
  for (let index = 0; text[offset] !== "}" && text[offset] !== "]"; index++) {
    const keyEnd = endOfToken(text, offset);
    const key: string | number = isObject ? JSON.parse(text.slice(offset, keyEnd)) : index;
    const value = isObject ? skipSpace(text, skipSpace(text, keyEnd) + 1) : offset;
    yield [key, placeAt(offset, () => childrenOf(text, value))];

    offset = skipSpace(text, endOfValue(text, value));
    if (text[offset] === ",") offset = skipSpace(text, offset + 1);
  }
}

/** V8 gives a position for every fault but one: something else where a value should be. */
function faultIn(source: string, message: string): number {
  const position = / JSON at position (\d+)/.exec(message)?.[1];
  if (position !== undefined) return Number(position);

  let offset = 0;
  let previous = "";
  for (let end = endOfToken(source, 0); end > offset; end = endOfToken(source, offset)) {
    const first = source.charAt(offset);
    if (/[:,][\]}:,]|\[[}:,]/.test(previous + first)) break;
    previous = first;
    offset = skipSpace(source, end);
  }
  return offset;
}

/** V8's message may quote the source, which may hold secrets, so only its first part is used. */
function explain(text: string, offset: number, message: string): string {
  const found = text.charAt(offset);
  if (offset >= text.trimEnd().length) return "the file ends too early; is it cut short?";
  if (text.startsWith("{{", offset - 1)) return UNRENDERED;
  if (found === "/" || found === "#") return "JSON has no comments; remove this one, or use YAML";
  if ((found === "}" || found === "]") && text.slice(0, offset).trimEnd().endsWith(",")) {
    return `remove the comma before "${found}"`;
  }
  const expectation = /^(.*?)(?: in JSON)? at position \d+/.exec(message)?.[1];
  return expectation ?? 'expected a value; text goes in "double quotes"';
}
