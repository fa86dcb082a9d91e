import type { Story } from "../format/story.ts";
import type { VirtualClock } from "./virtual-clock.ts";

/** What all the simulated parts share. */
export interface Stage {
  readonly story: Story;
  readonly clock: VirtualClock;
  /** Adds a line to the journal. */
  log(text: string): void;
}
