import type { Problem } from "../admission.ts";

/** Control characters, line separators, and the marks that hide text or turn it round. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** One line that is safe for a terminal: `file:line: error: field: message`. */
export function formatProblem({ file, line, severity, field, message }: Problem): string {
  const place = file !== undefined && line !== undefined ? `${file}:${line}` : file;
  return [place, severity, field, message]
    .filter(Boolean)
    .join(": ")
    .replace(UNPRINTABLE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}
