/** From the text of a list's source to its targets. */
import { UserError } from "../../support/errors.ts";
import type { Problem } from "../admission.ts";
import { ParseError } from "../files/document.ts";
import { csvRows } from "./formats/csv.ts";
import type { Row } from "./formats/row.ts";
import { discoveredRows } from "./formats/service-discovery.ts";
import type { Target, TargetList } from "./model.ts";
import { TargetSet } from "./target-set.ts";

/** A wrong column makes every row bad, and a few of them say as much as all. */
const MAX_SOURCE_ERRORS = 20;

/** One file or reply. */
export interface SourcePart {
  readonly name: string;
  /** Throws `UserError`. */
  text(): string;
}

/** If any problem is an error, `targets` is empty: to skip a bad row would drop its target. */
export interface SourceReading {
  readonly targets: readonly Target[];
  readonly problems: readonly Problem[];
}

export function readSource(list: TargetList, parts: readonly SourcePart[]): SourceReading {
  const targets = new TargetSet(list);
  const errors: Problem[] = [];

  function attempt(file: string, step: () => void, lineOf?: Row["line"]): void {
    if (errors.length >= MAX_SOURCE_ERRORS) return;
    try {
      step();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const line = error instanceof ParseError ? error.line : lineOf?.();
      const rule = lineOf ? "invalid-target" : "unreadable";
      errors.push({ severity: "error", rule, file, line, message: error.message });
    }
  }

  for (const part of parts) {
    attempt(part.name, () => {
      for (const row of rowsOf(list, part)) {
        attempt(part.name, () => targets.add(row.read()), row.line);
      }
    });
  }
  if (errors.length > 0) return { targets: [], problems: errors };

  const message = targets.portWarning();
  const warning = {
    severity: "warning",
    rule: "unused-target-port",
    file: parts[0]?.name,
  } as const;
  return { targets: targets.toArray(), problems: message ? [{ ...warning, message }] : [] };
}

function rowsOf({ source }: TargetList, part: SourcePart): Iterable<Row> {
  const text = part.text();
  if (text.trim() === "") {
    const none = source.type === "csv" ? "the header alone" : "[]";
    throw new UserError(`this is empty; for no target, write ${none}`);
  }
  return source.type === "csv"
    ? csvRows(text, source.columns)
    : discoveredRows(text, part.name, source.nameLabel);
}
