import type { Fleet } from "../../controller/fleet.ts";
import type { PodSummary } from "../../status/types.ts";
import type { PodEvent } from "../../store/event.ts";
import { refuseWatch, wholeNumberParameter } from "../http/query.ts";
import { type ApiContext, PODS_PATH, type Route } from "../http/routing.ts";
import type { Streams } from "../http/streams.ts";
import { ITEMS_PER_CHUNK, ListWriter, openPodList } from "../paging.ts";
import { type Fields, parseFieldSelector, parseLabelSelector } from "../selectors.ts";

const headers = { "Content-Type": "application/json" };

const POD_FIELDS: Fields<PodSummary> = {
  "metadata.name": (pod) => pod.name,
  "metadata.namespace": (pod) => pod.namespace,
  "spec.nodeName": (pod) => pod.node,
  "status.phase": (pod) => pod.phase,
  "status.podIP": (pod) => pod.address,
};

const EVENT_FIELDS: Fields<PodEvent> = {
  "involvedObject.name": (event) => event.involvedObject.name,
  "involvedObject.namespace": (event) => event.involvedObject.namespace,
  "involvedObject.uid": (event) => event.involvedObject.uid,
  "involvedObject.kind": (event) => event.involvedObject.kind,
  "involvedObject.apiVersion": (event) => event.involvedObject.apiVersion,
  "involvedObject.fieldPath": (event) => event.involvedObject.fieldPath,
  "metadata.name": (event) => event.metadata.name,
  "metadata.namespace": (event) => event.metadata.namespace,
  reason: (event) => event.reason,
  type: (event) => event.type,
};

export function listRoutes(fleet: Fleet, streams: Streams): Route[] {
  async function listPods(c: ApiContext): Promise<Response> {
    refuseWatch(c);
    const labelsMatch = parseLabelSelector(c.req.query("labelSelector") ?? "");
    const fields = parseFieldSelector(c.req.query("fieldSelector") ?? "", POD_FIELDS);
    const chunks = await openPodList(fleet, {
      namespace: c.req.param("namespace"),
      filter: (pod) => labelsMatch(pod.labels) && fields.matches(pod),
      // As in Kubernetes, a limit of 0 is no limit.
      limit: wholeNumberParameter(c, "limit") || Number.POSITIVE_INFINITY,
      continueToken: c.req.query("continue"),
    });
    return streams.send(c, { headers, chunks: () => chunks });
  }

  async function listEvents(c: ApiContext): Promise<Response> {
    refuseWatch(c);
    const labelsMatch = parseLabelSelector(c.req.query("labelSelector") ?? "");
    const fields = parseFieldSelector(c.req.query("fieldSelector") ?? "", EVENT_FIELDS);
    const namespace = c.req.param("namespace") ?? fields.required("involvedObject.namespace");
    const name = fields.required("involvedObject.name");
    // A pod's own events are kept after a busy fleet has pushed them out of the recent ones.
    const kept =
      namespace && name
        ? await fleet.eventsOf({ namespace, name })
        : await fleet.recentEvents(namespace);
    // Events have no labels.
    const events = labelsMatch(undefined) ? kept.filter(fields.matches) : [];
    return streams.send(c, { headers, chunks: () => eventList(events) });
  }

  return [
    { method: "GET", path: "/api/v1/pods", handle: listPods },
    { method: "GET", path: PODS_PATH, handle: listPods },
    { method: "GET", path: "/api/v1/events", handle: listEvents },
    { method: "GET", path: "/api/v1/namespaces/:namespace/events", handle: listEvents },
  ];
}

function* eventList(events: readonly PodEvent[]): Iterable<string> {
  const list = new ListWriter("EventList");
  for (let start = 0; start < events.length; start += ITEMS_PER_CHUNK) {
    yield list.items(events.slice(start, start + ITEMS_PER_CHUNK));
  }
  yield list.end({});
}
