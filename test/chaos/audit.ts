/** What must hold after every fault, judged by the subscriber's record and by the API's. */
import assert from "node:assert/strict";
import type { PodObject } from "../../src/status/types.ts";
import type { Server } from "../support/cli.ts";
import type { Notice, Subscriber } from "./subscriber.ts";
import type { Sickness } from "./targets.ts";

const ACTIONS_OF: Record<Sickness, readonly string[]> = {
  liveness: ["unready", "restart", "ready"],
  readiness: ["unready", "ready"],
};

interface Facts {
  readonly uid: string;
  readonly restarts: number;
  readonly instance: number;
  readonly readySince: string | undefined;
}

/** By pod name. */
export type Census = ReadonlyMap<string, Facts>;

export async function takeCensus(controller: Server): Promise<Census> {
  const response = await controller.request("GET", "/api/v1/pods");
  assert.equal(response.status, 200);
  const { items } = (await response.json()) as { items: PodObject[] };
  return new Map(items.map((pod) => [pod.metadata.name, factsOf(pod)]));
}

function factsOf({ metadata, status }: PodObject): Facts {
  const { restartCount = 0, instance = 0 } = status.containerStatuses[0] ?? {};
  const ready = status.conditions.find((c) => c.type === "Ready" && c.status === "True");
  const readySince = ready?.lastTransitionTime;
  return { uid: metadata.uid, restarts: restartCount, instance, readySince };
}

/** The stored state shows a wrong restart or flip even where its actions were lost. */
export function auditPods(before: Census, after: Census, sick: ReadonlyMap<string, Sickness>) {
  for (const [name, was] of before) {
    const now = after.get(name);
    assert.ok(now?.readySince, `${name} is lost, or not ready`);

    const restarts = sick.get(name) === "liveness" ? 1 : 0;
    const expected: Facts = {
      uid: was.uid,
      restarts: was.restarts + restarts,
      instance: was.instance + restarts,
      readySince: sick.has(name) ? now.readySince : was.readySince,
    };
    assert.deepEqual({ name, ...now }, { name, ...expected });
  }
}

/** Empties the subscriber's record, for the next fault. `notice` is the loss that it was to meet. */
export function auditSubscriber(
  subscriber: Subscriber,
  fleet: Census,
  sick: ReadonlyMap<string, Sickness>,
  notice: Notice | undefined,
): void {
  const dead = [...sick.keys()].filter((name) => sick.get(name) === "liveness");
  assert.deepEqual([...subscriber.restarts.values()].sort(), dead.sort(), "the pods restarted");
  subscriber.restarts.clear();

  const actions = subscriber.actions.splice(0).filter(({ pod }) => fleet.has(pod));
  assert.deepEqual(
    actions.filter(({ pod }) => !sick.has(pod)),
    [],
    "actions for healthy pods",
  );

  const notices = new Set(subscriber.notices.splice(0));
  assert.deepEqual([...notices], notice ? [notice] : [], "what the reader was told it had missed");
  if (notice) return;

  assert.equal(new Set(actions.map(({ id }) => id)).size, actions.length, "an id is repeated");
  for (const [name, sickness] of sick) {
    const types = actions.filter(({ pod }) => pod === name).map(({ type }) => type);
    assert.deepEqual({ name, types }, { name, types: ACTIONS_OF[sickness] });
  }
}
