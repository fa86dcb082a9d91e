import { alignColumns, type Cell, drawLine, printable, type Style } from "../../support/text.ts";
import type { Outlet } from "./outlet.ts";

/** Plain text stands for a cell with no style. */
export type Row = readonly (Cell | string)[];

/** With this much unread, a writer that awaits `room()` waits for the reader. */
const MAX_QUEUED_CHARS = 1024 * 1024;

const INDENT = "  ";

export function styled(text: string, style: Style | undefined): Cell {
  return { text, style };
}

export function heading(...titles: string[]): Row {
  return titles.map((title) => styled(title, "bold"));
}

/** A row of a table of names and values. */
export function field(name: string, value: Cell | string): Row {
  return [`${name}:`, value];
}

/** Indented JSON in which every character that a terminal would obey is an escape. */
export function jsonText(value: unknown): string {
  return escapeControls(JSON.stringify(value, null, 2));
}

/** Escapes those that JSON and YAML writers let through. */
export function escapeControls(text: string): string {
  const escaped = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\x7f-\x9f\p{Bidi_Control}]/gu, escaped);
}

/** Prints for people. All text is made printable, and is coloured only where colour is wanted. */
export class Printer {
  readonly #outlet: Outlet;
  readonly #indent: string;

  constructor(outlet: Outlet, indent = "") {
    this.#outlet = outlet;
    this.#indent = indent;
  }

  /** A printer whose lines begin one step further in. */
  indented(): Printer {
    return new Printer(this.#outlet, this.#indent + INDENT);
  }

  /** One line, with a gap between its cells. With none, an empty line. */
  line(...row: Row): void {
    const drawn = drawLine(row.map(toCell), this.#outlet.hasColour);
    this.#outlet.write(drawn === "" ? "\n" : `${this.#indent}${drawn}\n`);
  }

  /** Rows in aligned columns. */
  table(rows: readonly Row[]): void {
    for (const row of alignColumns(rows.map((cells) => cells.map(toCell)))) this.line(...row);
  }

  json(value: unknown): void {
    this.#outlet.write(`${jsonText(value)}\n`);
  }

  /** Waits for a slow reader. Gives false once the reader has left, as after `| head`. */
  async room(): Promise<boolean> {
    if (this.#outlet.queuedChars > MAX_QUEUED_CHARS) await this.#outlet.drained();
    return !this.#outlet.closed.aborted;
  }
}

export function toCell(cell: Cell | string): Cell {
  return typeof cell === "string"
    ? { text: printable(cell) }
    : styled(printable(cell.text), cell.style);
}
