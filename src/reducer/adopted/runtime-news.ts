/** What an adopted runtime can tell us besides `started` and `exited`. */
import type { Container, Draft } from "../draft.ts";
import type { RuntimeNotice, Setback } from "../inputs.ts";
import { clip, normal, notable, warning } from "../messages.ts";
import type { Restarting } from "../state.ts";
import { beginInstance } from "./instances.ts";

export function onNotice(
  draft: Draft,
  { container, severity, reason, message }: RuntimeNotice,
): void {
  const occurrence = (severity === "Warning" ? warning : normal)(reason, clip(message));
  draft.note(draft.container(container), occurrence);
}

export function onSetback(draft: Draft, setback: Setback): void {
  const container = draft.container(setback.container);
  const run = container?.run;
  if (!container || run?.phase !== "restarting" || run.actionId !== setback.actionId) return;
  const problem = clip(setback.message);

  if (!setback.retrying) {
    const message = `Container ${container.name} was not restarted: ${problem}`;
    draft.note(container, notable(normal("RestartDeclined", message)));
    container.healingSinceAtMs = undefined;
    leaveUnrestarted(draft, container, run);
    return;
  }
  const message = `Restarting container ${container.name} failed, and is tried again: ${problem}`;
  draft.note(container, { ...warning("RestartFailed", message), notable: problem !== run.problem });
  // The action stays pending for as long as its runtime keeps at it, so a successor finds it too.
  draft.move(container, { ...run, problem, publishedAtMs: draft.nowMs });
}

/** The container is as its runtime last saw it: stopped, or running and to be judged afresh. */
export function leaveUnrestarted(draft: Draft, container: Container, run: Restarting): void {
  if (!run.exit) {
    beginInstance(draft, container);
    return;
  }
  // An instance has only one restart, and an operator may yet ask for another.
  container.instance++;
  draft.move(container, { phase: "exited", exit: run.exit });
}
