/** What passes between `loadManifests` and its thread. */
import type { Admission, AdmissionContext, Problem } from "../admission.ts";
import type { PodDefinition } from "../model.ts";

export const STDIN_PATHS: readonly string[] = ["-", "/dev/stdin"];

export interface LoadRequest {
  readonly paths: readonly string[];
  readonly context: AdmissionContext;
  /** Read by the main thread, which owns the stream, if a path names it. */
  readonly stdin?: Uint8Array;
}

/** Parsing this much holds the main thread for a few milliseconds. */
const SLICE_CHARACTERS = 256 * 1024;

/** A bare name is a replica: the pod before it, under that name, sharing its spec. */
type Entry = PodDefinition | string | Problem;

/** JSON, since parsing it gives smaller objects than a structured clone does. */
export function* slicesOf(admission: Admission): Generator<string> {
  let parts: string[] = [];
  let characters = 0;
  for (const entry of entriesOf(admission)) {
    const part = JSON.stringify(entry);
    parts.push(part);
    characters += part.length;
    if (characters < SLICE_CHARACTERS) continue;
    yield `[${parts.join(",")}]`;
    parts = [];
    characters = 0;
  }
  yield `[${parts.join(",")}]`;
}

function* entriesOf({ pods, problems }: Admission): Generator<Entry> {
  for (const [index, pod] of pods.entries()) {
    yield pod.spec === pods[index - 1]?.spec ? pod.name : pod;
  }
  yield* problems;
}

export function addSlice({ pods, problems }: Admission, slice: string): void {
  for (const entry of JSON.parse(slice) as Entry[]) {
    if (typeof entry === "string") pods.push({ ...(pods.at(-1) as PodDefinition), name: entry });
    else if ("severity" in entry) problems.push(entry);
    else pods.push(entry);
  }
}
