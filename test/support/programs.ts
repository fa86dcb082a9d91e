import { findProgram } from "../../src/support/programs.ts";

/** The program that the variable names, or else the first of `names` on the `PATH`. */
export function requiredProgram(variable: string, ...names: readonly string[]): string {
  const found = process.env[variable] || findProgram(...names);
  if (found) return found;
  throw new Error(`these tests need ${names[0]}: put it on the PATH, or name it in ${variable}`);
}
