/** `fleetprobe`. All that is exported here is public: add to it, never change it. */
export type { Action } from "../reducer/effects.ts";
export type { PodObject } from "../status/types.ts";
export { createEngine } from "./create-engine.ts";
export type { Applied, Engine, EngineOptions, Order, Runtime, Started } from "./types.ts";
