import { randomUUID } from "node:crypto";
import type { Owner } from "../../controller/fleet/owner.ts";
import { listSubject } from "../../controller/records/event-object.ts";
import type { PodRequest } from "../../reducer/inputs.ts";
import { podKey } from "../../spec/model.ts";
import { shardOf } from "../../store/shards.ts";
import { UnavailableError } from "../../support/errors.ts";
import { Calls } from "../calls.ts";
import type { Link } from "../link.ts";
import { ERRANDS, type Errand, OUTCOMES, type Outcome, type Outcomes } from "./protocol.ts";

/** Longer than a failover takes, so that a write outlasts a controller's crash. */
const PATIENCE_MS = 15_000;

/** An owner that has said nothing for this long is asked again. */
const ANSWER_WITHIN_MS = 6000;

/** For what can be done without, such as the latest probe results in a GET. */
const BRIEF_WAIT_MS = 500;

/** Takes errands to whichever controller owns each pod, and follows the pod if it moves. */
export class Router {
  readonly #link: Link;
  readonly #calls: Calls<readonly Outcome[]>;
  #lastCall = 0;

  constructor(link: Link) {
    this.#link = link;
    this.#calls = new Calls(link.mailbox);
    link.mailbox.on(OUTCOMES, ({ call, outcomes }) => this.#calls.answer(call, outcomes));
    link.membership.on("down", () => this.#calls.giveUpOn(() => true));
    link.membership.on("view", ({ leases }) => {
      const holders = new Set([...leases.values()].map(({ holder }) => holder));
      this.#calls.giveUpOn((owner) => !holders.has(owner));
    });
  }

  /** Each pod's errands are run in order, at least once. It rejects with `UnavailableError`. */
  async send<E extends Errand>(errands: readonly E[]): Promise<Outcomes[E["type"]][]> {
    const { membership } = this.#link;
    const giveUpAt = performance.now() + PATIENCE_MS;
    const outcomes = new Map<Errand, Outcome>();

    for (let left: readonly Errand[] = errands; ; await membership.beats.next(membership.leaving)) {
      await Promise.all(
        [...this.#byOwner(left)].map(async ([owner, group]) => {
          const answer = await this.#call(owner, group, ANSWER_WITHIN_MS);
          for (const [index, outcome] of answer?.entries() ?? []) {
            outcomes.set(group[index] as Errand, outcome);
          }
        }),
      );
      left = left.filter((errand) => !outcomes.has(errand));
      if (left.length === 0) return errands.map((e) => outcomes.get(e) as Outcomes[E["type"]]);

      if (membership.trouble) throw new UnavailableError(membership.trouble.message);
      if (membership.leaving.aborted || performance.now() > giveUpAt) {
        throw new UnavailableError("no controller answers for this pod; is one running?");
      }
    }
  }

  /** Keeps trying for as long as this process is a member. Resolves to whether it got through. */
  async insist(errands: readonly Errand[]): Promise<boolean> {
    const { membership } = this.#link;
    while (!membership.leaving.aborted) {
      try {
        await this.send(errands);
        return true;
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        await membership.beats.next(membership.leaving);
      }
    }
    return false;
  }

  /** One short try, for errands that their sender repeats until it sees their effect. */
  async offer(errands: readonly Errand[]): Promise<void> {
    const groups = [...this.#byOwner(errands)];
    await Promise.all(groups.map(([owner, group]) => this.#call(owner, group, BRIEF_WAIT_MS)));
  }

  asOwner(): Owner {
    return {
      apply: (pods, options) =>
        this.send(pods.map((pod) => ({ type: "apply", pod, options }) as const)),
      request: async (pod, request) => {
        const [result] = await this.send([{ type: "request", pod, request: repeatable(request) }]);
        return result as Outcomes["request"];
      },
      announce: async (list, occurrence) => {
        await this.send([{ type: "announce", pod: listSubject(list), list, occurrence }]);
      },
      probesOf: async (pod) => {
        const [entry] = this.#byOwner([{ type: "probes", pod }]);
        const answer = entry && (await this.#call(...entry, BRIEF_WAIT_MS));
        return (answer?.[0] as Outcomes["probes"] | undefined) ?? undefined;
      },
    };
  }

  /** Errands for a shard that has no owner just now are left out. */
  #byOwner(errands: readonly Errand[]): Map<string, Errand[]> {
    const leases = this.#link.membership.view?.leases;
    const groups = new Map<string, Errand[]>();
    for (const errand of errands) {
      const owner = leases?.get(shardOf(podKey(errand.pod)))?.holder;
      if (owner === undefined) continue;
      if (!groups.has(owner)) groups.set(owner, []);
      groups.get(owner)?.push(errand);
    }
    return groups;
  }

  #call(
    owner: string,
    errands: readonly Errand[],
    withinMs: number,
  ): Promise<readonly Outcome[] | undefined> {
    const call = ++this.#lastCall;
    return this.#calls.ask(call, { to: owner, topic: ERRANDS, body: { call, errands }, withinMs });
  }
}

/** Of all requests, only a report would do something new if it were run twice. */
function repeatable(request: PodRequest): PodRequest {
  if (request.type !== "report") return request;
  return { type: "report", report: { ...request.report, deliveryId: randomUUID() } };
}
