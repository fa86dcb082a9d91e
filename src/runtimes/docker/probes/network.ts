/** A network probe of a container. That we cannot get to it is never its failure. */
import type { NetworkTarget, Observation } from "../../../probes/job.ts";
import { unknown } from "../../../probes/observation.ts";
import { sameJson } from "../../../spec/same-json.ts";
import type { DirectProbe } from "../../adopted.ts";
import type { Container } from "../containers/container.ts";
import type { Inspection } from "../daemon/objects.ts";
import { type Route, routeOf, unreachable, type Vantage } from "./route.ts";

/** Failures in which nothing at the address need have answered. */
const NO_ANSWER = /EHOSTUNREACH|ENETUNREACH|EPERM|EACCES|no such host/;

/** At a published port, a refusal may as well come from a firewall, or from the wrong machine. */
const REFUSAL = /ECONNREFUSED/;

/** A container's kernel refuses a closed port even while its program hangs with a full backlog. */
const DISCARD_PORT = 9;
const KNOCK_TIMEOUT_MS = 1000;

const MAX_REMEMBERED_ADDRESSES = 16;

export class NetworkProber {
  readonly #lookAround: () => Vantage;
  /** Looking is slow on a host with many containers, so a probe that passes goes by the last look. */
  #vantage: Vantage | undefined;

  constructor(lookAround: () => Vantage) {
    this.#lookAround = lookAround;
  }

  /** As things stand now. */
  #route(networkOwner: Inspection | undefined, target: NetworkTarget): Route {
    this.#vantage = this.#lookAround();
    return routeOf(networkOwner, target, this.#vantage);
  }

  /** Says why a failure is void, if the container was not where it was probed. */
  excuse(
    before: Inspection | undefined,
    now: Inspection | undefined,
    target: NetworkTarget,
  ): Observation | undefined {
    const route = this.#route(now, target);
    if ("problem" in route) return unknown("setup", route.problem);
    const hasMoved = !sameJson(route, this.#route(before, target));
    return hasMoved ? unknown("undecided", "the container's address has changed") : undefined;
  }

  async probe(
    container: Container,
    target: NetworkTarget,
    timeoutMs: number,
    direct: DirectProbe,
  ): Promise<Observation> {
    const { networkOwner } = container;
    const known = this.#vantage && routeOf(networkOwner, target, this.#vantage);
    const route =
      known && "host" in known && !known.published ? known : this.#route(networkOwner, target);
    if ("problem" in route) return unknown("setup", route.problem);
    const { host, port } = route;

    const seen = await direct({ ...target, host, port }, timeoutMs);
    if (seen.outcome === "unknown") return seen;
    const { reached } = container;
    const place = route.published ? `${host} ${port}` : host;
    if (reached.has(place)) return seen;

    // A firewall that has never let us through looks just like a container that has always hung.
    const knockPort = route.published ? port : DISCARD_PORT;
    const knock = (at: number) =>
      direct({ handler: "tcpSocket", host, port: at }, KNOCK_TIMEOUT_MS);
    const isAnswer = (said: Observation) => isFromContainer(said, route.published);
    const answers =
      isAnswer(seen) ||
      (await Promise.all([...new Set([port, knockPort])].map(knock))).some(isAnswer);
    if (!answers) {
      const why = `nothing at ${host} has ever answered (${seen.message})`;
      return unknown(
        "setup",
        unreachable(why, "check firewalls and the network's options").problem,
      );
    }
    if (reached.size >= MAX_REMEMBERED_ADDRESSES) reached.clear();
    reached.add(place);
    return seen;
  }
}

function isFromContainer(seen: Observation, published: boolean): boolean {
  if (seen.outcome !== "failure") return seen.outcome !== "unknown";
  if (published && REFUSAL.test(seen.message)) return false;
  return !seen.timedOut && !NO_ANSWER.test(seen.message);
}
