/** The settings that only `loadtest` has. */
import { MAX_CONTAINERS, MAX_SEED } from "../../loadtest/scenario/model.ts";
import * as values from "./values.ts";

const MAX_PROCESSES = 64;

const tolerance = values.wholeNumber("n");

export const LOADTEST_SETTINGS = {
  containers: {
    kind: values.count(MAX_CONTAINERS),
    help: "how many containers to simulate (default: the scenario's)",
  },
  duration: { kind: values.duration, help: "how long to measure (default: the scenario's)" },
  seed: {
    kind: values.count(MAX_SEED),
    help: "decides which containers fail, and when (default: the scenario's)",
  },
  controllers: {
    kind: values.count(MAX_PROCESSES),
    help: "controllers to start; implies --redis (default: 1)",
  },
  workers: {
    kind: values.count(MAX_PROCESSES),
    help: "workers to start; implies --redis (default: 1)",
  },
  advertise: {
    kind: values.hostName,
    help: "IP address for the containers to listen on, which remote workers can reach",
  },
  "shared-listeners": {
    kind: values.onOff,
    default: "false",
    help: "put all containers on 127.0.0.1, as is always done on macOS",
  },
  "min-delivered": {
    kind: values.percentage,
    default: "99%",
    help: "fail if fewer of the probes that were due arrive",
  },
  "max-false-restarts": {
    kind: tolerance,
    default: "0",
    help: "fail if more healthy containers are restarted",
  },
  "max-missed": {
    kind: tolerance,
    default: "0",
    help: "fail if more restarts, or more unready actions, never come",
  },
  "max-duplicates": { kind: tolerance, default: "0", help: "fail if more actions come twice" },
  html: { kind: values.filePath, help: "also write the report as one page with charts" },
} as const;
