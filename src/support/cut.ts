const HALF_A_CHARACTER = /[\ud800-\udbff]$/;

/**
 * The start of a text, at most `length` long. An emoji takes two places, and half of one would
 * make JSON that strict parsers refuse.
 */
export function startOf(text: string, length: number): string {
  return text.length > length ? text.slice(0, length).replace(HALF_A_CHARACTER, "") : text;
}
