import type { Problem } from "../../spec/admission.ts";
import type { Path } from "../../spec/files/document.ts";
import { formatProblem } from "../../spec/problems/format.ts";
import { type Origin, ProblemList } from "../../spec/problems/list.ts";
import { UserError } from "../../support/errors.ts";

const MAX_PROBLEMS = 20;

export const INVALID = { severity: "error", rule: "scenario" } as const;

export function refusalOf(problems: readonly Problem[]): UserError {
  const errors = problems.filter(({ severity }) => severity === "error");
  const lines = [...new Set(errors.map(formatProblem))].slice(0, MAX_PROBLEMS);
  return new UserError([...lines, "nothing was simulated"].join("\n"));
}

export function refusalAt(origin: Origin | undefined, path: Path, message: string): UserError {
  if (origin?.file === undefined) return new UserError(message);
  const problems = new ProblemList();
  problems.add({ ...INVALID, message }, origin, path);
  return refusalOf(problems.toArray());
}
