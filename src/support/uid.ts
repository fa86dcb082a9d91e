import { randomUUID } from "node:crypto";

/** `randomUUID` gives a chain of joined pieces, which takes 570 bytes to keep. A copy takes 56. */
export function newUid(): string {
  return Buffer.from(randomUUID(), "latin1").toString("latin1");
}
