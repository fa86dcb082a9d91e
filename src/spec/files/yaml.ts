import { constructFromEvents, type Schema, YAMLException } from "js-yaml";
import { MAX_DOCUMENTS, MAX_YAML_CHARACTERS, MIB } from "../limits.ts";
import {
  lineFinder,
  offsetOf,
  once,
  type ParsedDocument,
  ParseError,
  type Path,
  tooManyDocuments,
} from "./document.ts";
import { AliasBudget } from "./yaml-aliases.ts";
import { explain } from "./yaml-errors.ts";
import { documentPlaces, eventsOf } from "./yaml-events.ts";
import {
  type CutList,
  cutBetweenDocuments,
  cutBetweenItems,
  PIECE_CHARACTERS,
  type Piece,
} from "./yaml-pieces.ts";
import { schemaFor } from "./yaml-schema.ts";

/** A value, and where in its text each of its fields is written. */
interface Located {
  readonly value: unknown;
  offsetOf(path: Path): number;
}

interface YamlOptions {
  readonly schema?: Schema;
  readonly pieceSize?: number;
}

/** Parses every document that is not empty. Throws `ParseError`. */
export function parseYamlDocuments(
  text: string,
  { schema = schemaFor(text), pieceSize = PIECE_CHARACTERS }: YamlOptions = {},
): ParsedDocument[] {
  const reader = new PieceReader(text, schema);
  const documents: ParsedDocument[] = [];
  for (const piece of cutBetweenDocuments(text, pieceSize)) {
    const list = cutBetweenItems(piece, pieceSize);
    for (const { value, offsetOf } of (list && reader.readList(list)) ?? reader.read(piece)) {
      if (value === null || value === undefined) continue;
      documents.push({ value, lineOf: (path) => reader.lineAt(offsetOf(path)) });
    }
    if (documents.length > MAX_DOCUMENTS) throw tooManyDocuments();
  }
  return documents;
}

class PieceReader {
  readonly lineAt: (offset: number) => number;
  readonly #aliases: AliasBudget;
  readonly #schema: Schema;

  constructor(whole: string, schema: Schema) {
    this.lineAt = lineFinder(whole);
    this.#aliases = new AliasBudget(whole.length);
    this.#schema = schema;
  }

  read(piece: Piece): Located[] {
    try {
      return this.#parse(piece);
    } catch (error) {
      throw this.#explained(error, piece);
    }
  }

  /** Gives undefined if its parts cannot be read apart, as when its items share an anchor. */
  readList({ frame, items, offsetInWhole }: CutList): Located[] | undefined {
    const spentBefore = this.#aliases.spent;
    const list = this.#readPart({ ...frame, offset: 0 }, () => false);
    if (Array.isArray(Object(list?.value).items)) {
      const parts: Located[] = [];
      for (const piece of items) {
        const part = this.#readPart(piece, isOwnFault);
        if (!part || !Array.isArray(part.value)) break;
        parts.push(part);
      }
      if (list && parts.length === items.length) return [joinList(list, parts, offsetInWhole)];
    }
    this.#aliases.spent = spentBefore;
    return undefined;
  }

  /** Gives undefined unless the piece is one document. */
  #readPart(piece: Piece, isFinal: typeof isOwnFault): Located | undefined {
    try {
      const [part, another] = this.#parse(piece);
      return another ? undefined : part;
    } catch (error) {
      if (isFinal(error, piece)) throw this.#explained(error, piece);
      return undefined;
    }
  }

  #parse({ text, offset }: Piece): Located[] {
    if (text.length > MAX_YAML_CHARACTERS) {
      const message = `a YAML document is limited to ${MAX_YAML_CHARACTERS / MIB} MiB, unless it is a List whose items share no anchor; split it, or use JSON`;
      throw new ParseError(message, this.lineAt(offset));
    }
    const events = eventsOf(text);
    this.#aliases.spend(text, events);
    // Merges come through aliases, which are already bounded.
    const options = { source: text, schema: this.#schema, maxTotalMergeKeys: -1 };
    return locate(constructFromEvents(events, options), { text, offset });
  }

  #explained(error: unknown, { text, offset }: Piece): unknown {
    if (!(error instanceof YAMLException)) return error;
    const { message, line } = explain(error, text);
    return new ParseError(message, line && line + this.lineAt(offset) - 1);
  }
}

/** Positions cost more memory than values, so the piece is parsed again if one is needed. */
function locate(values: readonly unknown[], { text, offset }: Piece): Located[] {
  const places = once(() => documentPlaces(text));
  return values.map((value, index) => ({
    value,
    offsetOf(path) {
      const root = places()[index];
      return offset + (root ? offsetOf(root, path) : 0);
    },
  }));
}

/** The error would be there in the whole List too, and does not come from the cut. */
function isOwnFault(error: unknown, { text }: Piece): boolean {
  if (!(error instanceof YAMLException) || !error.mark) return true;
  return (
    !error.reason.includes("unidentified alias") && error.mark.position < text.trimEnd().length
  );
}

function joinList(
  frame: Located,
  parts: readonly Located[],
  offsetInWhole: CutList["offsetInWhole"],
): Located {
  const { items } = frame.value as { items: unknown[] };
  const firstIndexes = parts.map(({ value }) => {
    const first = items.length;
    for (const item of value as unknown[]) items.push(item);
    return first;
  });
  const offsetOf = (path: Path) => {
    const [key, index, ...rest] = path;
    if (key !== "items" || typeof index !== "number" || index >= items.length) {
      return offsetInWhole(frame.offsetOf(path));
    }
    const part = firstIndexes.findLastIndex((first) => first <= index);
    return parts[part]?.offsetOf([index - (firstIndexes[part] ?? 0), ...rest]) ?? 0;
  };
  return { value: frame.value, offsetOf };
}
