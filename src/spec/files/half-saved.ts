/** A file that is cut short often still parses, so it is compared with its last good text. */
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { UserError } from "../../support/errors.ts";

/** By the file's name, its text as `copyOf` gives it. */
export type Copies = Readonly<Record<string, string>>;

const FIRST_CONTENT = /^[^\S\n]*[^\s#].*/m;
const NEW_ITEM = /^(?:---|\.\.\.|\s*- )/;

/** Manifests and lists repeat themselves, so a copy is a small part of the text's size. */
export function copyOf(text: string): string {
  return deflateRawSync(text, { level: 1 }).toString("base64");
}

/**
 * Throws `UserError` if the text is the copy's with its end cut off. To remove whole documents,
 * items or rows from the end is an ordinary edit, and passes.
 */
export function refuseIfCutShort(
  text: string,
  copy: string | undefined,
  unit: "item" | "line",
): void {
  if (copy === undefined) return;
  const before = inflateRawSync(Buffer.from(copy, "base64")).toString();
  if (!before.startsWith(text) && text.trim() !== "") return;

  const lost = before.slice(text.length);
  const firstLost = FIRST_CONTENT.exec(text.trim() === "" ? before : lost)?.[0];
  if (firstLost === undefined) return;
  if (text.trim() === "") {
    throw new UserError("this file is now empty, as if half-saved; if it is not needed, delete it");
  }

  const endsAtLine = text.endsWith("\n") || lost.startsWith("\n");
  const isWhole = unit === "line" || NEW_ITEM.test(firstLost) || isJsonStream(text);
  if (endsAtLine && isWhole) return;
  const fix = 'if that is meant, add a last line with a comment, such as "# end"';
  throw new UserError(
    `this file has lost its end and is otherwise the same, as if half-saved; ${fix}`,
  );
}

/** JSON that is cut anywhere but between two values does not parse. */
function isJsonStream(text: string): boolean {
  return /^\s*[[{]/.test(text);
}
