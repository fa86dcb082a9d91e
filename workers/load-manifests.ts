/** The thread of `loadManifests`. It sends one slice each time it is asked, and then ends. */
import { parentPort, workerData } from "node:worker_threads";
import { type LoadRequest, slicesOf } from "../src/spec/loader/protocol.ts";
import { readManifests } from "../src/spec/loader/read.ts";

const slices = slicesOf(readManifests(workerData as LoadRequest));

function sendNext(): void {
  const slice = slices.next();
  if (slice.done) parentPort?.close();
  else parentPort?.postMessage(slice.value);
}

parentPort?.on("message", sendNext);
sendNext();
