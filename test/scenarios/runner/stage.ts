import type { VirtualClock } from "../../support/virtual-clock.ts";
import type { Story } from "./story.ts";

/** What all the simulated parts share. */
export interface Stage {
  readonly story: Story;
  readonly clock: VirtualClock;
  /** Adds a line to the journal. */
  log(text: string): void;
}
