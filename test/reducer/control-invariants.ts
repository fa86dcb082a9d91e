/** What the operator's controls promise of every step. */
import assert from "node:assert/strict";
import type { Action } from "../../src/reducer/effects.ts";
import { verdictOf } from "../../src/reducer/queries/container.ts";
import type { Rules } from "../../src/reducer/rules.ts";
import { summarize } from "../../src/status/summary.ts";
import { holds, type Invariant } from "./invariants.ts";

const kills = ({ type }: Action) => type === "restart" || type === "stop";
const isForProbe = ({ reason }: Action) => /^(Startup|Liveness)Failed$/.test(reason);

function pausesOn({ pauses }: Rules, name: string) {
  return pauses.filter(({ container = name }) => container === name);
}

export const CONTROL_INVARIANTS: Readonly<Record<string, Invariant>> = {
  "in observe mode no restart or stop is published or pending":
    () =>
    ({ step, rules }) => {
      if (!rules.observe) return;
      assert.deepEqual(step.actions.filter(kills), []);
      assert.equal(summarize(step.pod).pendingActions, undefined);
    },

  "in observe mode no probe makes a container stop":
    () =>
    ({ input, step, rules }) => {
      if (!rules.observe || step.pod.termination) return;
      if (input.type !== "probe" && input.type !== "permit") return;
      holds(
        !step.occurrences.some(
          ({ reason, message }) => reason === "Killing" && /probe/.test(message),
        ),
      );
    },

  "no probe restarts or stops a paused container":
    () =>
    ({ step, rules }) => {
      for (const { container } of step.actions.filter(kills).filter(isForProbe)) {
        assert.deepEqual(pausesOn(rules, container), []);
      }
    },

  "a verdict shows as paused exactly while it is":
    () =>
    ({ step, rules }) => {
      for (const { name, run } of step.pod.containers) {
        const verdict = verdictOf(run);
        if (!verdict || verdict.stage.name === "observed") continue;
        assert.equal(verdict.held?.reason === "Paused", pausesOn(rules, name).length > 0);
      }
    },

  "no container is restarted past its limit": () => {
    /** Of each container, the restarts with no long gap and no fresh start between them. */
    const runs = new Map<string, { count: number; lastAtMs: number }>();
    return ({ before, input, step, rules, nowMs }) => {
      const names = step.pod.containers.map(({ name }) => name);
      for (const name of runs.keys()) if (!names.includes(name)) runs.delete(name);

      for (const { type, container, reason } of step.actions) {
        if (type !== "restart") continue;
        const run = runs.get(container);
        const isAutomatic = reason !== "ManualRestart" && reason !== "DefinitionChanged";
        const goesOn = run && isAutomatic && nowMs - run.lastAtMs <= rules.backoff.resetAfterMs;
        const count = goesOn ? run.count + 1 : 1;
        if (isAutomatic) holds(count <= rules.restartLimit, `restart ${count} of ${container}`);
        runs.set(container, { count, lastAtMs: nowMs });
      }
      // An operator, or a new command, starts a waiting container afresh with no further action.
      if (input.type !== "restart" && input.type !== "update") return;
      for (const { name, backoff } of step.pod.containers) {
        const earlier = before.containers.find((container) => container.name === name);
        if (!backoff || earlier?.run.phase === "backoff") runs.delete(name);
      }
    };
  },
};
