/** `fleetprobe/client`. All that is exported here is public: add to it, never change it. */
export type { Action } from "../reducer/effects.ts";
export type { PodSummary } from "../status/types.ts";
export type { PodEvent } from "../store/event.ts";
export { Client } from "./client.ts";
export type {
  ActionOptions,
  ClientOptions,
  Entry,
  FollowOptions,
  Group,
  Listing,
  Notice,
  ReportDetails,
  ReportSubject,
} from "./types.ts";
