import { startApi } from "../../api/server.ts";
import { resolveToken } from "../../api/token.ts";
import { startEmbeddedEngine } from "../../engine/embedded.ts";
import type { Engine, EngineOptions, Service } from "../../engine/engine.ts";
import type { AdmissionContext } from "../../spec/admission.ts";
import type { PodDefinition } from "../../spec/model.ts";
import { fallsBackToLoopback, LOOPBACK, LOOPBACK_NOTE, loadPods } from "../manifests.ts";
import type { Settings } from "../settings/table.ts";
import { stopSignal, whenAborted } from "../signals.ts";
import { plural } from "../terminal/text.ts";
import { openView } from "../views/open.ts";
import type { View } from "../views/view.ts";
import { EXIT, type Invocation } from "./invocation.ts";

/** How long a reader gets to take the last of the output. */
const LAST_OUTPUT_MS = 2000;

/** What has been opened so far, and so has to be closed. */
interface Opened {
  readonly engine: Promise<Engine>;
  api?: { close(): Promise<void> };
  view?: View;
  applied: boolean;
}

export async function execute(invocation: Invocation): Promise<number> {
  const { stdout, stderr, logger } = invocation;
  const stopped = whenAborted(stopSignal(), stdout.closed);

  // The threads start while the files load. If they cannot, that comes out where they are awaited.
  const opened: Opened = { engine: startEmbeddedEngine(engineOptions(invocation)), applied: false };
  opened.engine.catch(() => {});

  try {
    await start(invocation, opened, stopped);
    await stopped;
    logger.info("Stopping; Ctrl-C again ends at once");
  } finally {
    // The API and the view outlive the engine, so that users can watch the containers drain.
    await (await opened.engine).stop();
    await opened.view?.close(LAST_OUTPUT_MS);
    await opened.api?.close();
  }
  await Promise.all([stdout, stderr].map((outlet) => outlet.drainWithin(LAST_OUTPUT_MS)));
  return EXIT.success;
}

/** Nothing outside this function refers to the loaded pods, so they can be collected after it. */
async function start(invocation: Invocation, opened: Opened, stopped: Promise<undefined>) {
  const { operands: files, settings, logger } = invocation;
  const admission = admissionContext(settings);

  // A race keeps its winner alive for as long as a loser is pending, so the pods are not its value.
  let pods: PodDefinition[] | undefined;
  const loading = loadPods(files, admission, logger).then((loaded) => {
    pods = loaded;
  });
  await Promise.race([loading, stopped]);
  if (!pods) return;

  const engine = await opened.engine;
  const { fleet } = engine;
  const { token, file: tokenFile } = await resolveToken({
    token: settings.token,
    tokenFile: settings["token-file"],
  });
  const service: Service = {
    metrics: engine.metrics,
    notReady: () => (opened.applied ? engine.notReady() : "the files are being applied"),
    stop: () => engine.stop(),
  };
  const { listen } = settings;
  const api = await startApi({ listen, service, logger, fleet: { fleet, token, admission } });
  opened.api = api;
  opened.view = await openView(invocation, fleet, api.url);

  // With no files, the pods that the note is about have yet to come.
  const usesLoopback = files.length === 0 || pods.some(fallsBackToLoopback);
  if (settings.host === undefined && usesLoopback) logger.info(LOOPBACK_NOTE);

  await fleet.apply(pods, "apply");
  opened.applied = true;
  logger.info({ url: api.url, tokenFile }, `Watching ${plural(pods.length, "pod")}`);
  pods = undefined;
}

function admissionContext(settings: Settings): AdmissionContext {
  const { runtime, node, host = LOOPBACK, "allow-exec": allowExec } = settings;
  return {
    runtime,
    node,
    host,
    only: { worker: true, standalone: true, node, runtime, allowExec },
  };
}

function engineOptions({ settings, logger }: Invocation): EngineOptions {
  return {
    runtime: settings.runtime,
    node: settings.node,
    host: settings.host ?? LOOPBACK,
    allowExec: settings["allow-exec"],
    threads: settings.threads,
    maxInFlight: settings["max-in-flight"],
    dnsServers: settings["dns-servers"],
    confirmationMs: settings["restart-confirmation"],
    actionRetention: {
      maxAgeMs: settings["action-retention"],
      maxEntries: settings["max-actions"],
    },
    perContainerMetrics: settings["per-container-metrics"],
    logger,
  };
}
