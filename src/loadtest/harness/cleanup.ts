import type { Logger } from "pino";
import { messageOf } from "../../support/errors.ts";

/** What a load test has to undo, however it ends. */
export class Cleanup {
  readonly #steps: { what: string; undo(): unknown }[] = [];

  /** `what` completes "Could not ...". */
  add(what: string, undo: () => unknown): void {
    this.#steps.push({ what, undo });
  }

  /** Latest first. A step that fails does not keep the others from running. */
  async run(logger: Logger): Promise<void> {
    for (const { what, undo } of this.#steps.splice(0).reverse()) {
      try {
        await undo();
      } catch (error) {
        logger.error(`Could not ${what}: ${messageOf(error)}`);
      }
    }
  }
}
