import { constants, gunzipSync } from "node:zlib";
import { codeOf } from "../../support/errors.ts";

/** The most of a body that checks look at, both as it is sent and once it is unpacked. */
export const MAX_CHECKED_BYTES: number = 64 * 1024;

/** The start of a response's body. */
export interface Body {
  readonly bytes: Buffer;
  /** There was more. */
  readonly isCut: boolean;
}

/** gzip is known by its first bytes, since no text starts so. */
export function isPacked({ bytes }: Body): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

/** Gives `undefined` if it is corrupt. */
export function unpacked(body: Body): Body | undefined {
  const { bytes, isCut } = body;
  if (!isPacked(body)) return body;
  try {
    const whole = gunzipWithinLimit(bytes, isCut);
    return whole ? { bytes: whole, isCut } : { bytes: longestStart(bytes), isCut: true };
  } catch {
    return undefined;
  }
}

/** zlib gives nothing of an output that is too long, so this finds how much input fits. */
function longestStart(packed: Buffer): Buffer {
  let start: Buffer = Buffer.alloc(0);
  for (let fits = 0, tooMuch = packed.length; tooMuch - fits > 1; ) {
    const middle = (fits + tooMuch) >> 1;
    const output = gunzipWithinLimit(packed.subarray(0, middle), true);
    if (output) [start, fits] = [output, middle];
    else tooMuch = middle;
  }
  return start;
}

function gunzipWithinLimit(packed: Buffer, isCut: boolean): Buffer | undefined {
  const finishFlush = isCut ? constants.Z_SYNC_FLUSH : constants.Z_FINISH;
  try {
    return gunzipSync(packed, { finishFlush, maxOutputLength: MAX_CHECKED_BYTES });
  } catch (error) {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") return undefined;
    throw error;
  }
}
