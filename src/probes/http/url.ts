/**
 * URLs as Go reads them. `URL` would not do: it drops dot segments from a probe's path, turns
 * backslashes round, and escapes other characters. Here each character of a string is one byte.
 */

/** A URL or a relative reference, without its fragment. */
export interface Reference {
  readonly scheme: string | undefined;
  readonly authority: string | undefined;
  /** Escaped. */
  readonly path: string;
  /** With its question mark, or empty. */
  readonly query: string;
}

const PLAIN_PATH = /^\/(?!\/)[\w\-./]*$/;
const PARTS = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(\?[^#]*)?(#.*)?$/is;
const CONTROL = /[^ -~\x80-\xff]/;
const BAD_ESCAPE = /%(?![\da-f]{2})/i;
const WELL_ESCAPED = /^[\w\-.~!$&'()*+,;=:@[\]%/]*$/;
const TO_ESCAPE = /[^\w\-.~$&+,/:;=@]/g;

/** What follows GET for a probe's `path`. A scheme or a host inside it is ignored. */
export function requestTargetOf(probePath: string): string {
  if (PLAIN_PATH.test(probePath)) return probePath;

  const bytes = utf8Bytes(probePath);
  // Like the kubelet, take what is not a URL as a literal path.
  const { path, query } = parseReference(bytes) ?? { path: escapePath(bytes), query: "" };
  return (path.startsWith("/") ? path : `/${path}`) + query;
}

export function parseReference(text: string): Reference | undefined {
  if (CONTROL.test(text)) return undefined;
  const [, scheme, authority, path = "", query = "", fragment = ""] = PARTS.exec(text) ?? [];
  if (BAD_ESCAPE.test(path) || BAD_ESCAPE.test(fragment)) return undefined;
  if (scheme === undefined && /^[^/]*:/.test(path)) return undefined;

  return {
    scheme: scheme?.toLowerCase(),
    authority,
    path: WELL_ESCAPED.test(path) ? path : escapePath(unescapePath(path)),
    // Go sends a space as it is, which breaks the request line.
    query: query.replaceAll(" ", "%20"),
  };
}

/** The request target that a reference leads to from `base`, itself a request target. */
export function resolveTarget(base: string, { authority, path, query }: Reference): string {
  if (authority !== undefined || path.startsWith("/")) return removeDots(path) + query;

  const basePath = base.replace(/\?.*/s, "");
  if (path === "") return removeDots(basePath) + (query || base.slice(basePath.length));
  return removeDots(basePath.slice(0, basePath.lastIndexOf("/") + 1) + path) + query;
}

export function utf8Bytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

function removeDots(path: string): string {
  const segments = path.split("/").slice(1);
  const kept: string[] = [];
  for (const segment of segments) {
    if (segment === "..") kept.pop();
    else if (segment !== ".") kept.push(segment);
  }
  if (segments.at(-1) === "." || segments.at(-1) === "..") kept.push("");
  return `/${kept.join("/")}`;
}

function escapePath(path: string): string {
  return path.replace(TO_ESCAPE, (byte) => {
    return `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  });
}

function unescapePath(path: string): string {
  return path.replace(/%(..)/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}
