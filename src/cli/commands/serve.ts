/** `run`, `controller`, `worker` and `agent`: an engine in some roles, until it is stopped. */
import type { Logger } from "pino";
import { type Api, startApi } from "../../api/server.ts";
import { resolveToken } from "../../api/token.ts";
import type { Fleet } from "../../controller/fleet.ts";
import { dashboardLink } from "../../dashboard/link.ts";
import { type SignInCode, signInCodeFor } from "../../dashboard/server/sign-in-code.ts";
import type { Engine, Service } from "../../engine/engine.ts";
import { type PodDefinition, podKey } from "../../spec/model.ts";
import { formatRedisUrl, parseRedisUrl } from "../../store/redis/url.ts";
import { plural } from "../../support/text.ts";
import { whenAvailable } from "../availability.ts";
import { keepLargeHeapTight } from "../heap.ts";
import { fallsBackToLoopback, LOOPBACK_NOTE, loadPods } from "../manifests.ts";
import { servedReadOnlyToken, tlsFilesOf } from "../settings/api-access.ts";
import { stopSignal, unlessAborted, whenAborted } from "../signals.ts";
import { openView } from "../views/open.ts";
import type { View } from "../views/view.ts";
import { EXIT, type Invocation } from "./invocation.ts";
import { type Plan, planOf, type ServingCommand, startEngine } from "./roles.ts";

/** How long a reader gets to take the last of the output. */
const LAST_OUTPUT_MS = 2000;

const MAX_LOGGED_REFUSALS = 20;

/** What has been opened so far, and so has to be closed. */
interface Opened {
  engine?: Promise<Engine>;
  api?: Api;
  view?: View;
  applied: boolean;
}

export async function serve(command: ServingCommand, invocation: Invocation): Promise<number> {
  const { settings, stdout, stderr, logger } = invocation;
  keepLargeHeapTight();
  const plan = planOf(command, settings);
  const stopping = stopSignal(stdout.closed);
  const opened: Opened = { applied: false };

  try {
    await start(invocation, plan, opened, stopping);
    await whenAborted(stopping);
  } catch (error) {
    if (error !== stopping.reason) throw error;
  } finally {
    if (stopping.aborted) logger.info("Stopping; Ctrl-C again ends at once");
    // The API and the view outlive the engine, so that users can watch the containers drain.
    await (await opened.engine)?.stop();
    await opened.view?.close(LAST_OUTPUT_MS);
    await opened.api?.close();
  }
  await Promise.all([stdout, stderr].map((outlet) => outlet.drainWithin(LAST_OUTPUT_MS)));
  return EXIT.success;
}

/** Nothing outside this function refers to the loaded pods, so they can be collected after it. */
async function start(invocation: Invocation, plan: Plan, opened: Opened, stopping: AbortSignal) {
  const { operands: files, settings, logger } = invocation;

  // Threads start while the files load. A shared fleet is joined only once the files are good.
  if (!plan.redis) {
    opened.engine = startEngine(plan, invocation);
    opened.engine.catch(() => {});
  }
  const pods = await unlessAborted(loadPods(files, plan.admission, logger), stopping);
  if (files.length > 0 && pods.length === 0) logger.warn("The files hold no pod");
  opened.engine ??= startEngine(plan, invocation);
  const engine = await opened.engine;
  const { fleet } = engine;
  if (plan.redis) {
    const { url, prefix } = plan.redis;
    logger.info({ redis: formatRedisUrl(parseRedisUrl(url)), prefix }, "Started");
  }

  const signInCode = plan.listen && signInCodeFor(plan.listen.host);
  const api = await listen(invocation, plan, engine, signInCode, () => opened.applied);
  opened.api = api;
  const link = () =>
    api && plan.roles.controller ? dashboardLink(api.url, signInCode) : undefined;
  const view = { fleet, output: plan.output, piped: plan.pipedOutput, link };
  opened.view = await whenAvailable(() => openView(invocation, view), stopping);

  // Pods may also come over the API, and then the note is about those.
  const expectsPods = files.length === 0 && plan.roles.controller;
  const usesLoopback = expectsPods || pods.some(fallsBackToLoopback);
  if (settings.host === undefined && plan.admission.host && usesLoopback) {
    logger.info(LOOPBACK_NOTE);
  }

  const taken = pods.length > 0 ? await apply(pods, fleet, logger, stopping) : 0;
  opened.applied = true;
  if (!plan.redis) logger.info(`Watching ${plural(taken, "pod")}`);
  else if (files.length > 0) logger.info(`Applied ${plural(taken, "pod")}`);
}

/** Only a controller serves the fleet. The others serve health and metrics, if they are asked to. */
async function listen(
  { settings, logger }: Invocation,
  plan: Plan,
  engine: Engine,
  signInCode: SignInCode | undefined,
  isApplied: () => boolean,
): Promise<Api | undefined> {
  if (!plan.listen) return undefined;
  const service: Service = {
    metrics: engine.metrics,
    status: () => engine.status(),
    notReady: () => engine.notReady() ?? (isApplied() ? undefined : "the files are being applied"),
    stop: () => engine.stop(),
  };
  const secret = plan.roles.controller
    ? await resolveToken({ token: settings.token, tokenFile: settings["token-file"] })
    : undefined;
  const fleet = secret && {
    fleet: engine.fleet,
    token: secret.token,
    readOnlyToken: await servedReadOnlyToken(settings, secret.token),
    admission: plan.admission,
    signInCode,
  };

  const api = await startApi({
    listen: plan.listen,
    tls: tlsFilesOf(settings),
    service,
    logger,
    fleet,
  });
  const dashboard = fleet && dashboardLink(api.url);
  logger.info({ url: api.url, dashboard, tokenFile: secret?.file }, "Listening");
  return api;
}

/** Gives the number of pods that the fleet took. Applying a pod twice changes nothing. */
async function apply(
  pods: readonly PodDefinition[],
  fleet: Fleet,
  logger: Logger,
  stopping: AbortSignal,
): Promise<number> {
  const results = await whenAvailable(() => fleet.apply(pods, "apply"), stopping);
  const refusals = pods.flatMap((pod, index) => {
    const result = results[index];
    return result?.outcome === "refused" ? `${podKey(pod)} was not updated: ${result.message}` : [];
  });
  for (const refusal of refusals.slice(0, MAX_LOGGED_REFUSALS)) logger.warn(refusal);
  const more = refusals.length - MAX_LOGGED_REFUSALS;
  if (more > 0) logger.warn(`The same goes for ${plural(more, "more pod")}`);
  return pods.length - refusals.length;
}
