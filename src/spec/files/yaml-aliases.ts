import { EVENT_ID, type Event, YAMLException } from "js-yaml";
import { ALIAS_CHARACTERS, MAX_NESTING, MIB } from "../limits.ts";

/** What a value would be like with its aliases written out. */
interface Extent {
  characters: number;
  depth: number;
}

/** Of a collection that is still open, and so would contain itself. */
const ENDLESS: Extent = { characters: Infinity, depth: 0 };

/** Refuses aliases that contain themselves, or that multiply a small file into a huge value. */
export class AliasBudget {
  /** The characters that aliases have added to the file so far. */
  spent = 0;
  readonly #limit: number;

  constructor(fileCharacters: number) {
    const { always, timesFile, atMost } = ALIAS_CHARACTERS;
    this.#limit = Math.min(Math.max(always, timesFile * fileCharacters), atMost);
  }

  /** Throws `YAMLException`. */
  spend(text: string, events: readonly Event[]): void {
    if (!events.some(({ type }) => type === EVENT_ID.ALIAS)) return;
    const anchors = new Map<string, Extent>();
    const open: (Extent & { anchor: string })[] = [];
    const add = (anchor: string, extent: Extent) => {
      if (anchor) anchors.set(anchor, extent);
      const parent = open.at(-1);
      if (!parent) return;
      parent.characters += extent.characters;
      parent.depth = Math.max(parent.depth, extent.depth + 1);
    };

    for (const event of events) {
      if (event.type === EVENT_ID.DOCUMENT) continue;
      if (event.type === EVENT_ID.POP) {
        const closed = open.pop();
        if (closed) add(closed.anchor, closed);
        continue;
      }
      const anchor = event.anchorStart < 0 ? "" : text.slice(event.anchorStart, event.anchorEnd);
      if (event.type === EVENT_ID.SCALAR) {
        add(anchor, { characters: event.valueEnd - event.valueStart + 2, depth: 0 });
      } else if (event.type === EVENT_ID.ALIAS) {
        const extent = anchors.get(anchor) ?? { characters: 0, depth: 0 };
        const reason = this.#refusalOf(extent, open.length);
        if (reason) YAMLException.throwAt(text, event.anchorStart, reason);
        add("", extent);
      } else {
        open.push({ anchor, characters: 2, depth: 1 });
        if (anchor) anchors.set(anchor, ENDLESS);
      }
    }
  }

  #refusalOf({ characters, depth }: Extent, depthOfAlias: number): string | undefined {
    this.spent += characters;
    if (this.spent > this.#limit) {
      return `aliases repeat more than the limit of ${Math.round(this.#limit / MIB)} MiB`;
    }
    if (depthOfAlias + depth <= MAX_NESTING) return undefined;
    return `nesting is limited to ${MAX_NESTING} levels, and this alias goes deeper`;
  }
}
