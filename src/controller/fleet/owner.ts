import type { Occurrence } from "../../reducer/effects.ts";
import type { Input, PodRequest } from "../../reducer/inputs.ts";
import { refusalOf } from "../../reducer/reduce.ts";
import { type PodDefinition, type PodRef, podKey } from "../../spec/model.ts";
import { sameJson } from "../../spec/same-json.ts";
import { podObject } from "../../status/pod-object.ts";
import type { ProbeStatus } from "../../status/types.ts";
import { UnavailableError } from "../../support/errors.ts";
import type { Controller } from "../controller.ts";
import type { OwnedPod } from "../owned-pod.ts";
import { probeStatuses } from "../recent/probe-statuses.ts";
import type { ApplyMode, ApplyResult, RequestResult } from "./fleet.ts";

export interface ApplyOptions {
  readonly mode: ApplyMode;
  /** The pods are part of a large lot, whose probes should not all begin at once. */
  readonly spread: boolean;
}

/** What only the owner of a pod can do. A write resolves once it is stored. */
export interface Owner {
  apply(pods: readonly PodDefinition[], options: ApplyOptions): Promise<ApplyResult[]>;
  request(pod: PodRef, request: PodRequest): Promise<RequestResult>;
  announce(list: PodRef, occurrence: Occurrence): Promise<void>;
  probesOf(pod: PodRef): Promise<readonly ProbeStatus[] | undefined>;
}

export async function untilStored(controller: Controller, pod: OwnedPod): Promise<void> {
  if (await controller.saved(pod)) return;
  throw new UnavailableError("the pod has just moved to another controller; try again");
}

/** Answers for the pods of this process's own controller. */
export function localOwner(controller: Controller): Owner {
  function applyOne(definition: PodDefinition, options: ApplyOptions): [OwnedPod, ApplyResult] {
    const pod = controller.find(podKey(definition));
    if (!pod) return [controller.create(definition, options.spread), { outcome: "created" }];
    const isOthers =
      options.mode === "own" && !sameJson(pod.state.definition.owner, definition.owner);
    if (options.mode === "create" || isOthers) return [pod, { outcome: "exists" }];

    const update: Input = { type: "update", definition };
    const message = refusalOf(pod.state, update, controller.rules);
    if (message !== undefined) return [pod, { outcome: "refused", message }];

    const before = pod.state.definition;
    controller.feed(pod, update, options.spread);
    return [pod, { outcome: pod.state.definition === before ? "unchanged" : "updated" }];
  }

  return {
    async apply(definitions, options) {
      const applied = definitions.map((definition) => applyOne(definition, options));
      await Promise.all(applied.map(([pod]) => untilStored(controller, pod)));
      return applied.map(([, result]) => result);
    },

    async request(ref, request) {
      const pod = controller.find(podKey(ref));
      if (!pod) return { outcome: "notFound" };

      // A refused request is fed all the same, because the refusal may leave an event.
      const message = refusalOf(pod.state, request, controller.rules);
      controller.feed(pod, request);
      if (request.type === "recheck") controller.hurry(pod);
      const { state } = pod;
      await untilStored(controller, pod);
      if (message !== undefined) return { outcome: "refused", message };
      return { outcome: "done", pod: podObject(state, pod.revision) };
    },

    announce: (list, occurrence) => controller.announce(list, occurrence),

    async probesOf(ref) {
      const pod = controller.find(podKey(ref));
      return pod && probeStatuses(pod, controller.rules.pauses, controller.clock.now());
    },
  };
}
