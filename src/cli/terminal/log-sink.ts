import {
  type Cell,
  clockTime,
  drawLine,
  jsonLine,
  plural,
  type Style,
} from "../../support/text.ts";
import type { Outlet } from "./outlet.ts";

/** Past this, the reader of the logs has stalled, and lines are dropped and counted. */
const MAX_QUEUED_CHARS = 4 * 1024 * 1024;

/** Lines kept while the live table has the screen. */
const MAX_HELD_LINES = 200;

const LEVEL_STYLES: Readonly<Record<string, Style>> = {
  warn: "yellow",
  error: "red",
  fatal: "red",
};

interface LogRecord {
  readonly level: string;
  readonly time: string;
  readonly msg?: string;
  readonly [field: string]: unknown;
}

/** Where pino writes: JSON lines, or readable ones on a terminal. It never blocks. */
export class LogSink {
  readonly #outlet: Outlet;
  #held: Cell[][] | undefined;
  #dropped = 0;

  constructor(outlet: Outlet) {
    this.#outlet = outlet;
  }

  write(json: string): void {
    if (this.#held) {
      this.#held.push(cellsOf(json));
      if (this.#held.length > MAX_HELD_LINES && this.#held.shift()) this.#dropped++;
    } else if (this.#outlet.queuedChars > MAX_QUEUED_CHARS) {
      this.#dropped++;
    } else {
      this.#reportDropped();
      this.#print(json);
    }
  }

  /** Keeps lines off the terminal until `release`, and gives a live view of the latest ones. */
  hold(): readonly (readonly Cell[])[] {
    if (this.#outlet.isTerminal) this.#held ??= [];
    return this.#held ?? [];
  }

  release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    this.#reportDropped();
    for (const cells of held) this.#draw(cells);
  }

  #reportDropped(): void {
    if (this.#dropped === 0) return;
    const msg = `Dropped ${plural(this.#dropped, "log line")} that could not be shown`;
    this.#dropped = 0;
    this.#print(jsonLine({ level: "warn", time: new Date().toISOString(), msg }));
  }

  #print(json: string): void {
    if (this.#outlet.isTerminal) this.#draw(cellsOf(json));
    else this.#outlet.write(json);
  }

  #draw(cells: readonly Cell[]): void {
    this.#outlet.write(`${drawLine(cells, this.#outlet.hasColour)}\n`);
  }
}

function cellsOf(json: string): Cell[] {
  const { level, time, msg = "", ...fields } = JSON.parse(json) as LogRecord;
  const details = Object.entries(fields).map(
    ([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return [
    { text: clockTime(time), style: "dim" },
    { text: level.padEnd(5), style: LEVEL_STYLES[level] },
    { text: msg },
    { text: details.join(" "), style: "dim" },
  ];
}
