/** Reads Docker's stream of events: one JSON object a line. */
import { z } from "zod";
import type { Labels } from "../../../spec/model.ts";
import { DaemonError, type DockerClient, jsonOf } from "./client.ts";
import { idSchema, labelsSchema } from "./objects.ts";

/** An event holds all of its container's labels. */
export const MAX_EVENT_BYTES = 2 ** 20;

const NEWLINE = 0x0a;

/** Every health check and exec makes three events of other kinds, which the daemon keeps to itself. */
const ACTIONS = [
  "start",
  "die",
  "kill",
  "restart",
  "pause",
  "unpause",
  "rename",
  "destroy",
  "health_status",
];

export interface ContainerEvent {
  readonly id: string;
  /** Without its detail: `health_status`, not `health_status: healthy`. */
  readonly action: string;
  /** The container's labels, and such details as `signal` and `exitCode`. */
  readonly attributes: Labels;
  /** On the daemon's clock. */
  readonly atMs: number;
}

// API 1.52 dropped `status`, `id` and `from`. These fields are in every version.
const eventSchema = z.object({
  Type: z.literal("container"),
  Action: z.string(),
  Actor: z.object({ ID: idSchema, Attributes: labelsSchema }),
  timeNano: z.number(),
});

/** Begins with those since that time that the daemon still has, which are 256 at most. */
export async function openEvents(
  client: DockerClient,
  sinceMs: number,
  signal: AbortSignal,
): Promise<AsyncIterable<ContainerEvent>> {
  const filters = JSON.stringify({ type: ["container"], event: ACTIONS });
  const query = { since: Math.max(Math.floor(sinceMs / 1000), 1), filters };
  return readEvents(await client.stream({ path: "/events", query, signal }));
}

/** Throws a `DaemonError` at what is not an event, since one may then have been missed. */
export async function* readEvents(chunks: AsyncIterable<Buffer>): AsyncGenerator<ContainerEvent> {
  let parts: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    for (let from = 0; from < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, from);
      const part = chunk.subarray(from, end < 0 ? undefined : end);
      parts.push(part);
      bytes += part.length;
      if (bytes > MAX_EVENT_BYTES) throw new DaemonError("an event is over 1 MiB");
      if (end < 0) break;

      const event = eventOf(Buffer.concat(parts).toString());
      [parts, bytes, from] = [[], 0, end + 1];
      if (event) yield event;
    }
  }
}

function eventOf(line: string): ContainerEvent | undefined {
  if (line.trim() === "") return undefined;
  const value = jsonOf(line);
  if (value === undefined) throw new DaemonError("an event is not JSON");

  const event = eventSchema.safeParse(value).data;
  const action = event?.Action.split(":", 1)[0] ?? "";
  if (!event || !ACTIONS.includes(action)) return undefined;
  const { ID: id, Attributes: attributes } = event.Actor;
  return { id, action, attributes, atMs: event.timeNano / 1e6 };
}
