/** Reads the output of an exec or of a container's log. */
import { StringDecoder } from "node:string_decoder";
import { DaemonError } from "./client.ts";

/** The stream, three zeros, and the length of what follows. */
const HEADER_BYTES = 8;
const DAEMON_ERROR_STREAM = 3;

/**
 * Gives stdout and stderr together, in the order they came. It holds no more than one header, so
 * a frame's stated length costs nothing.
 */
export async function* readFrames(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  // A character can be split between two frames of its stream, with another stream's in between.
  const decoders = [0, 1, 2, 3].map(() => new StringDecoder("utf8"));
  const header = Buffer.alloc(HEADER_BYTES);
  let headerBytes = 0;
  let bodyBytesLeft = 0;

  for await (const chunk of chunks) {
    let text = "";
    for (let at = 0; at < chunk.length; ) {
      if (bodyBytesLeft > 0) {
        const part = chunk.subarray(at, at + bodyBytesLeft);
        text += decoders[header.readUInt8(0)]?.write(part);
        at += part.length;
        bodyBytesLeft -= part.length;
        continue;
      }
      const copied = chunk.copy(header, headerBytes, at);
      at += copied;
      headerBytes = (headerBytes + copied) % HEADER_BYTES;
      if (headerBytes === 0) bodyBytesLeft = lengthOf(header);
    }
    if (text) yield text;
  }
  const rest = decoders.map((decoder) => decoder.end()).join("");
  if (rest) yield rest;
}

function lengthOf(header: Buffer): number {
  if (header.readUInt8(0) > DAEMON_ERROR_STREAM || header.readUIntBE(1, 3) !== 0) {
    throw new DaemonError("the output is not in Docker's frames");
  }
  return header.readUInt32BE(4);
}

/** A container with a terminal has one stream, and no frames. */
export async function* readUnframed(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new StringDecoder("utf8");
  for await (const chunk of chunks) yield decoder.write(chunk);
  yield decoder.end();
}
