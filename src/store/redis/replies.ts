import type { ChainableCommander } from "ioredis";
import { messageOf, UnavailableError } from "../../support/errors.ts";

/** Whatever goes wrong with Redis, to a reader it is the engine that cannot answer just now. */
export async function orUnavailable<T>(reply: Promise<T>): Promise<T> {
  try {
    return await reply;
  } catch (error) {
    throw new UnavailableError(`Redis did not answer: ${messageOf(error)}`);
  }
}

/** The replies of a transaction, which fails if any of its commands does. */
export async function transact(commands: ChainableCommander): Promise<unknown[]> {
  const replies = (await orUnavailable(commands.exec())) ?? [];
  return replies.map(([error, value]) => {
    if (error) throw new UnavailableError(`Redis refused a read: ${error.message}`);
    return value;
  });
}
