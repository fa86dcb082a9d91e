// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what this file is about

import { printableLines } from "../../support/text.ts";

/** The next chunk may make this a colour or a CRLF. */
const UNFINISHED = /(\x1b(\[[\d;]{0,64})?|\r)$/;

/** A container's output with its lines and tabs, and with nothing else that a terminal obeys. */
export async function* plainText(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let held = "";
  for await (const chunk of chunks) {
    const text = held + chunk;
    held = UNFINISHED.exec(text)?.[0] ?? "";
    yield printableLines(text.slice(0, text.length - held.length));
  }
  yield printableLines(held);
}
