import { writeSync } from "node:fs";
import { type Cell, drawLine } from "../../support/text.ts";
import type { Outlet } from "./outlet.ts";

const ENTER_SCREEN = "\x1b[?1049h";
const LEAVE_SCREEN = "\x1b[?1049l";
export const CLEAR_LINE = "\x1b[2K";
const CLEAR_BELOW = "\x1b[J";
// The cursor and line wrap are off only within a frame, so that Ctrl-Z and `kill -9` leave a
// usable terminal. Without wrap, text that is wider than we reckoned cannot push lines down.
const BEGIN_FRAME = "\x1b[?25l\x1b[?7l\x1b[H";
const END_FRAME = "\x1b[?7h\x1b[?25h";

/** Now and then every line is drawn, to mend what others have written over. */
const FRAMES_PER_REPAINT = 40;

export interface ScreenSize {
  readonly columns: number;
  readonly rows: number;
}

/** The terminal's alternate screen, which gives back what was there before when it is closed. */
export class Screen {
  readonly #outlet: Outlet;
  #onScreen = { size: "", lines: [] as readonly string[] };
  #frames = 0;

  constructor(outlet: Outlet) {
    this.#outlet = outlet;
    outlet.write(ENTER_SCREEN);
    process.on("exit", leaveNow);
  }

  /** One row is left for the cursor. A terminal that does not know its size reports zeros. */
  get size(): ScreenSize {
    return { columns: process.stdout.columns || 80, rows: (process.stdout.rows || 24) - 1 };
  }

  /** Resolves when the terminal has taken the frame. */
  draw(lines: readonly (readonly Cell[])[]): Promise<void> {
    const { columns, rows } = this.size;
    const size = `${columns}x${rows}`;
    const texts = lines
      .slice(0, rows)
      .map((cells) => drawLine(cells, this.#outlet.hasColour, columns));
    const repaints = ++this.#frames % FRAMES_PER_REPAINT === 0 || size !== this.#onScreen.size;
    const kept = repaints ? [] : this.#onScreen.lines;
    this.#onScreen = { size, lines: texts };
    // A line that is drawn again loses its selection, and then a link is hard to copy.
    const drawn = texts.map((text, row) => (text === kept[row] ? "\n" : `${CLEAR_LINE}${text}\n`));
    this.#outlet.write(`${BEGIN_FRAME}${drawn.join("")}${CLEAR_BELOW}${END_FRAME}`);
    return this.#outlet.drained();
  }

  close(): void {
    process.off("exit", leaveNow);
    this.#outlet.write(LEAVE_SCREEN);
  }
}

/** For a crash or a second Ctrl-C, when there is no time to queue. */
function leaveNow(): void {
  try {
    writeSync(1, `${END_FRAME}${LEAVE_SCREEN}`);
  } catch {
    // The terminal is gone, so there is nothing to restore.
  }
}
