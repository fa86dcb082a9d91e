/** CSV as people and spreadsheets save it. */
import { CsvError, type Options, parse } from "csv-parse/sync";
import { UserError } from "../../../support/errors.ts";
import { once, ParseError } from "../../files/document.ts";
import { parsePort } from "../address.ts";
import type { CsvColumns } from "../model.ts";
import { labelsOf } from "../names.ts";
import type { Entry } from "../target-set.ts";
import { type Header, isHeader, noHeaderMessage, readHeader } from "./csv-header.ts";
import type { Row } from "./row.ts";

const DELIMITERS = [",", ";", "\t", "|"];

/** Room for a title, notes and empty rows above the header. */
const MAX_HEADER_LINE = 100;
const MAX_ROW_CHARACTERS = 65_536;

const OPTIONS: Options = {
  record_delimiter: "\n",
  relax_column_count: true,
  relax_quotes: true,
  skip_records_with_empty_values: true,
  max_record_size: MAX_ROW_CHARACTERS,
  ltrim: true,
  comment: "#",
  comment_no_infix: true,
};

interface Layout {
  readonly line: number;
  readonly delimiter: string;
  readonly cells: readonly string[];
}

/** Throws `ParseError` if the text as a whole is unusable. */
export function* csvRows(text: string, columns: CsvColumns): Generator<Row> {
  const topLines = text.split("\n", MAX_HEADER_LINE);
  const layout = findHeader(topLines, columns);
  const header = headerOf(layout, columns);

  const body = text.slice(topLines.slice(0, layout.line).join("\n").length + 1);
  // Lines cost more than the values do, so the text is parsed again if one is needed.
  const lines = once(() => linesOf(body, layout));
  for (const [index, record] of recordsOf(body, layout).entries()) {
    const cells = record.map(clean);
    // Files that were joined repeat their header.
    const isRepeat = cells[header.address] === layout.cells[header.address];
    if (isRepeat || cells.every((cell) => cell === "")) continue;
    yield { read: () => entryOf(cells, header), line: () => lines()[index] };
  }
}

/** Of the lines that have the address's heading, the widest: a title may be that word too. */
function findHeader(lines: readonly string[], columns: CsvColumns): Layout {
  let found: Layout | undefined;
  for (const [index, text] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      const cells = cellsOf(text, delimiter);
      const isWider = filled(cells) > filled(found?.cells ?? []);
      if (isWider && isHeader(cells, columns)) found = { line: index + 1, delimiter, cells };
    }
    if (found && filled(found.cells) > 1) break;
  }
  if (found) return found;
  throw new ParseError(noHeaderMessage(columns));
}

function filled(cells: readonly string[]): number {
  return cells.filter(Boolean).length;
}

function cellsOf(line: string, delimiter: string): string[] {
  try {
    return (parse(line, { ...OPTIONS, comment: false, delimiter })[0] ?? []).map(clean);
  } catch (error) {
    if (error instanceof CsvError) return [];
    throw error;
  }
}

function headerOf({ cells, line }: Layout, columns: CsvColumns): Header {
  try {
    return readHeader(cells, columns);
  } catch (error) {
    throw error instanceof UserError ? new ParseError(error.message, line) : error;
  }
}

/** The library's own messages quote the text, which may hold secrets, so they are not used. */
function recordsOf(body: string, { delimiter, line }: Layout, extra?: Options): string[][] {
  try {
    return parse(body, { ...OPTIONS, delimiter, ...extra });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const message =
      error.code === "CSV_MAX_RECORD_SIZE"
        ? `a row is limited to ${MAX_ROW_CHARACTERS} characters; look for a quote that is not closed`
        : "a quote on or above this line is not closed; close it";
    throw new ParseError(message, line + Number(error.lines));
  }
}

function linesOf(body: string, layout: Layout): number[] {
  const lines: number[] = [];
  recordsOf(body, layout, {
    on_record(_, context) {
      lines.push(layout.line + context.lines);
      return null;
    },
  });
  return lines;
}

/** Also drops the invisible marks that pasted text brings. */
function clean(cell: string): string {
  return cell.replace(/\p{Cf}/gu, "").trim();
}

function entryOf(cells: readonly string[], header: Header): Entry {
  if (cells.slice(header.width).some(Boolean)) {
    const fix = "put quotes around a cell that holds the separator";
    throw new UserError(`this row has more cells than the header's ${header.width}; ${fix}`);
  }
  const cell = (index: number | undefined) => (index === undefined ? "" : (cells[index] ?? ""));
  const port = cell(header.port);
  return {
    address: cell(header.address),
    name: cell(header.name),
    port: port === "" ? undefined : parsePort(port),
    labels: labelsOf(header.labels.map(([key, index]) => [key, cell(index)])),
  };
}
