import { setTimeout as sleep } from "node:timers/promises";
import type { LogQuery, LogReader } from "../../runtimes/logs.ts";
import { messageOf, UserError } from "../../support/errors.ts";
import type { Mailbox } from "../mailbox.ts";
import { LOG_ANSWER, LOG_REQUEST, type LogAnswer, QUIET_ANSWER_MS } from "./protocol.ts";

const MAX_OPEN_STREAMS = 256;

/** A stream that nobody asks about for this long has lost its controller. */
const ABANDONED_AFTER_MS = 300_000;

const NO_TEXT: LogAnswer = { type: "text", text: "" };

interface OpenStream {
  readonly stop: AbortController;
  readonly abandonment: NodeJS.Timeout;
  pieces?: AsyncIterator<string>;
  /** A read that has outlasted the request that began it. */
  reading?: Promise<IteratorResult<string>>;
}

/** Answers controllers' requests for this node's logs. Gives the function that ends them all. */
export function serveLogs(mailbox: Mailbox, logs: LogReader): () => void {
  const streams = new Map<string, OpenStream>();

  async function open(id: string, query: LogQuery): Promise<LogAnswer> {
    if (streams.size >= MAX_OPEN_STREAMS) {
      return { type: "unavailable", message: `${streams.size} logs of this node are being read` };
    }
    const abandonment = setTimeout(close, ABANDONED_AFTER_MS, id).unref();
    const stream: OpenStream = { stop: new AbortController(), abandonment };
    streams.set(id, stream);
    stream.pieces = (await logs(query, stream.stop.signal))[Symbol.asyncIterator]();
    return NO_TEXT;
  }

  async function more(id: string): Promise<LogAnswer> {
    const stream = streams.get(id);
    if (!stream?.pieces) return { type: "unavailable", message: "the agent has closed this log" };
    stream.abandonment.refresh();
    stream.reading ??= stream.pieces.next();
    const result = await orQuiet(stream.reading);
    if (!result) return NO_TEXT;
    stream.reading = undefined;
    return result.done ? { type: "end" } : { type: "text", text: result.value };
  }

  function close(id: string): void {
    const stream = streams.get(id);
    streams.delete(id);
    clearTimeout(stream?.abandonment);
    stream?.stop.abort();
  }

  mailbox.on(LOG_REQUEST, async (request, from) => {
    const { stream } = request;
    if (request.type === "close") return close(stream);
    const answering = request.type === "open" ? open(stream, request.query) : more(stream);
    const answer = await answering.catch(failure);
    if (answer.type !== "text") close(stream);
    await mailbox.send(from, LOG_ANSWER, { stream, ...answer });
  });

  return () => [...streams.keys()].forEach(close);
}

async function orQuiet<T>(reading: Promise<T>): Promise<T | undefined> {
  const settled = new AbortController();
  const quiet = sleep(QUIET_ANSWER_MS, undefined, { signal: settled.signal });
  return Promise.race([reading, quiet]).finally(() => settled.abort());
}

function failure(error: unknown): LogAnswer {
  const type = error instanceof UserError ? "refused" : "unavailable";
  return { type, message: messageOf(error) };
}
