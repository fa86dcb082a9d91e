import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { PodObject } from "../../src/status/types.ts";

export interface WatchEvent<T = PodObject> {
  type: string;
  object: T;
}

/** Reads a watch one event at a time. `next` gives undefined once it has ended. */
export async function watching<T = PodObject>(pending: Promise<Response>) {
  const response = await pending;
  assert.equal(response.status, 200);
  const input = Readable.fromWeb(response.body as never);
  const lines = createInterface({ input })
    .on("error", () => {})
    [Symbol.asyncIterator]();

  async function next(): Promise<WatchEvent<T> | undefined> {
    const { value, done } = await lines.next();
    return done ? undefined : JSON.parse(value);
  }

  /** The events up to and including the first that passes the test. */
  async function until(test: (event: WatchEvent<T>) => boolean): Promise<WatchEvent<T>[]> {
    const events = [];
    for (let event = await next(); event; event = await next()) {
      events.push(event);
      if (test(event)) return events;
    }
    assert.fail(`the watch ended after ${JSON.stringify(events).slice(-500)}`);
  }

  return { next, until };
}
