import type { Container, Draft } from "../draft.ts";
import { commandStart } from "./start.ts";

/** Sends again the command that the container is waiting on. Runtimes take repeats calmly. */
export function resendCommand(draft: Draft, container: Container): void {
  const { run } = container;
  const hooks = draft.spec(container).lifecycle;

  if (run.phase === "launching") {
    commandStart(draft, container);
  } else if (run.phase === "postStart" && !hooks?.postStart?.sleep) {
    draft.command(container, { type: "hook", hook: "postStart" });
  } else if (run.phase === "stopping" && run.step.name === "preStop" && !hooks?.preStop?.sleep) {
    draft.command(container, { type: "hook", hook: "preStop" });
  } else if (run.phase === "stopping" && run.step.name === "signalled") {
    draft.command(container, { type: "signal" });
  } else if (run.phase === "stopping" && run.step.name === "killed") {
    draft.command(container, { type: "kill" });
  } else if ("startedAtMs" in run) {
    draft.command(container, { type: "watch" });
  }
}
