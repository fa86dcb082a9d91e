/** A file that is cut short often still parses, so it is compared with its last good text. */
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { UserError } from "../../support/errors.ts";

/** By the file's name, its text as `copyOf` gives it. */
export type Copies = Readonly<Record<string, string>>;

const FIRST_CONTENT = /^[^\S\n]*[^\s#].*/m;
const CONTENT_LINES = new RegExp(FIRST_CONTENT, "gm");
const NEW_DOCUMENT = /^(?:---|\.\.\.)/;
const NEW_ITEM = /^ *- /;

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
  if (!before.startsWith(text) && text.trim() !== "") {
    if (!endsWithinALineOf(before, text) || isJsonStream(text)) return;
    const fix = "if that is meant, end it with a line break";
    throw new UserError(`this file ends in the middle of a line, as if half-saved; ${fix}`);
  }

  const lost = before.slice(text.length);
  const firstLost = FIRST_CONTENT.exec(text.trim() === "" ? before : lost)?.[0];
  if (firstLost === undefined) return;
  if (text.trim() === "") {
    throw new UserError("this file is now empty, as if half-saved; if it is not needed, delete it");
  }

  const endsAtLine = text.endsWith("\n") || lost.startsWith("\n");
  const isWhole =
    unit === "line" || NEW_DOCUMENT.test(firstLost) || isLastItems(lost) || isJsonStream(text);
  if (endsAtLine && isWhole) return;
  const fix = 'if that is meant, add a last line with a comment, such as "# end"';
  throw new UserError(
    `this file has lost its end and is otherwise the same, as if half-saved; ${fix}`,
  );
}

/** Finds a cut in a file that was also edited, as long as its last two lines were not. */
function endsWithinALineOf(before: string, text: string): boolean {
  if (text.endsWith("\n")) return false;
  const ending = text.slice(text.lastIndexOf("\n", text.lastIndexOf("\n") - 1) + 1);
  const wasWhole = ["\n", "\r"].some((lineEnd) => `${before}\n`.includes(ending + lineEnd));
  return before.includes(ending) && !wasWhole;
}

/** A cut among a container's `args` also begins with an item, but takes the probes after them. */
function isLastItems(lost: string): boolean {
  const lines = lost.match(CONTENT_LINES) ?? [];
  const dash = NEW_ITEM.exec(lines[0] ?? "")?.[0];
  if (dash === undefined) return false;
  const within = " ".repeat(dash.length - 1);
  return lines.every((line) => line.startsWith(dash) || line.startsWith(within));
}

/** JSON that is cut anywhere but between two values does not parse. */
function isJsonStream(text: string): boolean {
  return /^\s*[[{]/.test(text);
}
