import { isIP } from "node:net";
import type { Fleet } from "../../controller/fleet.ts";
import type { AdmissionContext } from "../../spec/admission.ts";
import type { PodDefinition } from "../../spec/model.ts";
import type { PodObject } from "../../status/types.ts";
import { documentsOf, isObject, MANIFEST_TYPES, readBody } from "../http/body.ts";
import { isDryRun, podInPath } from "../http/query.ts";
import {
  type ApiContext,
  FLEETPROBE_PATH,
  POD_PATH,
  PODS_PATH,
  type Route,
} from "../http/routing.ts";
import { ApiError, invalid } from "../http/status.ts";
import { addWarnings } from "../http/warnings.ts";
import { existingPod } from "../pod-access.ts";

/** One pod is parsed on the main thread, so it must be quick to parse. */
const MAX_POD_BYTES = 1024 * 1024;

type Metadata = Record<string, unknown>;

interface Manifest extends Record<string, unknown> {
  readonly metadata: Metadata;
}

export function podRoutes(fleet: Fleet, admission: AdmissionContext): Route[] {
  async function create(c: ApiContext): Promise<Response> {
    const dryRun = isDryRun(c);
    const pod = await admit(c, await readManifest(c), admission);
    if (dryRun) {
      if (await fleet.get(pod)) throw alreadyExists(pod);
      return c.json({ ...unstored(pod), status: { phase: "Pending" } }, 201);
    }
    await store(pod, "create");
    return c.json(await existingPod(fleet, pod), 201);
  }

  async function update(c: ApiContext): Promise<Response> {
    const dryRun = isDryRun(c);
    const ref = podInPath(c);
    const manifest = await readManifest(c);
    requireAsInPath(manifest.metadata, "name", ref.name);
    const current = await existingPod(fleet, ref, manifest.metadata);
    const pod = await admit(c, withoutShownHostName(manifest, current), admission);
    if (dryRun) {
      const { metadata, spec } = unstored(pod);
      return c.json({ ...current, metadata: { ...current.metadata, ...metadata }, spec });
    }
    await store(pod, "apply");
    return c.json(await existingPod(fleet, ref));
  }

  async function store(pod: PodDefinition, mode: "create" | "apply"): Promise<void> {
    const [result] = await fleet.apply([pod], mode);
    if (result?.outcome === "exists") throw alreadyExists(pod);
    if (result?.outcome === "refused") {
      throw invalid({ kind: "Pod", name: pod.name }, [{ field: "spec", message: result.message }]);
    }
  }

  return [
    { method: "POST", path: PODS_PATH, handle: create },
    { method: "PUT", path: POD_PATH, handle: update },
  ];
}

async function readManifest(c: ApiContext): Promise<Manifest> {
  const [document, ...others] = await documentsOf(await readBody(c, MANIFEST_TYPES, MAX_POD_BYTES));
  if (!isObject(document) || (document.kind ?? "Pod") !== "Pod" || others.length > 0) {
    throw new ApiError(
      "BadRequest",
      `the body must be one Pod; send workloads and lists to ${FLEETPROBE_PATH}/apply`,
    );
  }
  const metadata = isObject(document.metadata) ? document.metadata : {};
  // Kubernetes' client libraries leave out what the path already says.
  return { apiVersion: "v1", kind: "Pod", ...document, metadata };
}

/** A pod that is probed at a host name shows it as its `podIP`, where a manifest may not have one. */
function withoutShownHostName(manifest: Manifest, { status: { podIP } }: PodObject): Manifest {
  const { status } = manifest;
  const isEchoed = podIP && !isIP(podIP) && isObject(status) && status.podIP === podIP;
  return isEchoed ? { ...manifest, status: { ...status, podIP: undefined } } : manifest;
}

async function admit(
  c: ApiContext,
  manifest: Manifest,
  context: AdmissionContext,
): Promise<PodDefinition> {
  const { namespace } = podInPath(c);
  requireAsInPath(manifest.metadata, "namespace", namespace);
  const { admitDocument } = await import("../../spec/admit.ts");
  const { pods, problems } = admitDocument(manifest, context, { namespace });

  const [pod] = pods;
  if (pod) {
    addWarnings(c, problems);
    return pod;
  }
  const { name } = manifest.metadata;
  const errors = problems.filter((problem) => problem.severity === "error");
  const message = "says that the pod is not running; leave out its status";
  throw invalid(
    { kind: "Pod", name: typeof name === "string" ? name : undefined },
    errors.length > 0 ? errors : [{ field: "status.phase", message }],
  );
}

function requireAsInPath(metadata: Metadata, field: "name" | "namespace", inPath: string): void {
  metadata[field] ||= inPath;
  if (metadata[field] === inPath) return;
  throw new ApiError("BadRequest", `metadata.${field} must be "${inPath}", as in the path`);
}

function alreadyExists({ name }: PodDefinition): ApiError {
  return new ApiError("AlreadyExists", `pods "${name}" already exists`, { name, kind: "pods" });
}

/** What a dry run shows: the pod with its defaults filled in. */
function unstored({ name, namespace, labels, annotations, spec }: PodDefinition) {
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace, labels, annotations },
    spec,
  };
}
