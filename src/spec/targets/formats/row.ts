import type { Entry } from "../target-set.ts";

/** An entry of a source. Reading it throws `UserError` if it is bad, and the next can still be read. */
export interface Row {
  read(): Entry;
  line(): number | undefined;
}
