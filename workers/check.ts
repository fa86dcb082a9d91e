/** The thread of `checkInThread`. */
import { parentPort, workerData } from "node:worker_threads";
import { check } from "../src/check/check.ts";

parentPort?.postMessage(await check(...(workerData as Parameters<typeof check>)));
