import { MANIFEST_TYPES } from "../../http/body.ts";
import { FLEETPROBE_PATH as OURS, POD_PATH } from "../../http/routing.ts";
import { pauseSchema } from "../../routes/pauses.ts";
import { restartSchema } from "../../routes/restart.ts";
import { DRY_RUN, type Operation, type Operations, PLAIN_TEXT, text } from "../operation.ts";

function feed(what: string): Operation {
  return {
    summary: `Follow the ${what}, as lines of JSON or as server-sent events`,
    query: { after: text("`oldest`, an entry's `cursor`, or a list's `actionsHead`.") },
    returns: { types: ["application/x-ndjson", "text/event-stream"] },
  };
}

export const FLEETPROBE_OPERATIONS: Operations = {
  "GET /healthz": { summary: "Pass while the process runs", returns: PLAIN_TEXT },
  "GET /readyz": { summary: "Pass, or say why the process cannot work", returns: PLAIN_TEXT },
  "GET /metrics": { summary: "Read the metrics, in Prometheus' format", returns: PLAIN_TEXT },
  [`GET ${OURS}/status`]: { summary: "Read the health of the engine itself" },

  [`POST ${POD_PATH}/restart`]: {
    summary: "Restart a pod's containers, or one of them",
    query: DRY_RUN,
    body: { schema: restartSchema },
    returns: { schema: "Pod" },
  },
  [`POST ${POD_PATH}/reports`]: {
    summary: "Report that an external container has started or exited",
    query: DRY_RUN,
    body: {},
    returns: { schema: "Status" },
  },
  [`POST ${OURS}/apply`]: {
    summary: "Create or update the pods of many manifests",
    query: { ...DRY_RUN, namespace: text("For manifests that name none.") },
    body: { types: MANIFEST_TYPES },
  },

  [`GET ${OURS}/actions`]: feed("actions"),
  [`GET ${OURS}/events`]: feed("events"),

  [`GET ${OURS}/pauses`]: { summary: "List the pauses in force" },
  [`POST ${OURS}/pauses`]: {
    summary: "Pause restarts or probing",
    query: DRY_RUN,
    body: { schema: pauseSchema },
    returns: { code: 201 },
  },
  [`GET ${OURS}/pauses/:id`]: { summary: "Read a pause" },
  [`DELETE ${OURS}/pauses/:id`]: { summary: "End a pause", query: DRY_RUN },
};
