import { UserError } from "../../support/errors.ts";

/**
 * Decodes a file as editors and shells save it: UTF-8 or UTF-16, with or without a byte order
 * mark, or else Latin-1. Lines end in LF afterwards. Throws `UserError` if it is not text.
 */
export function decodeText(bytes: Uint8Array): string {
  let text = decode(bytes);
  if (text.includes("\0")) throw new UserError(whyNotText(text));
  if (text.includes("\r")) text = text.replace(/\r\n?/g, "\n");
  // Files that were joined keep their marks, and `copy` on Windows ends them with Ctrl-Z.
  if (text.includes("\ufeff")) text = text.replace(/^\ufeff+/gm, "");
  return text.endsWith("\x1a") ? text.slice(0, -1) : text;
}

function decode(bytes: Uint8Array): string {
  const utf16 = utf16Order(bytes);
  if (utf16) return new TextDecoder(utf16).decode(bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    const hasMark = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
    return new TextDecoder("windows-1252").decode(bytes.subarray(hasMark ? 3 : 0));
  }
}

function whyNotText(text: string): string {
  const start = text.indexOf("\0") - 1;
  return start > 0 && /^(?:[\t\r\n -~]\0){8}/.test(text.slice(start, start + 16))
    ? "part of this file is UTF-16, as PowerShell's >> appends it; save all of it as UTF-8"
    : "this is not a text file; save it as UTF-8";
}

/** Without a mark, UTF-16 shows by the zero byte in its first character, which is ASCII. */
function utf16Order([first, second]: Uint8Array): string | undefined {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return undefined;
}
