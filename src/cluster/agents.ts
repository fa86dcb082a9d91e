import type { Controller } from "../controller/controller.ts";
import type { Command } from "../reducer/effects.ts";
import { isManaged, type PodDefinition } from "../spec/model.ts";
import type { Link } from "./link.ts";
import type { Topic } from "./mailbox.ts";
import type { Profile, View } from "./view.ts";

export const COMMAND: Topic<Command> = { name: "command" };

/**
 * A controller's line to the agents. A command is sent once and never stored: it follows from the
 * pod's state, so whenever an agent may have missed one, its pods are asked to send theirs again.
 */
export class Agents {
  readonly #link: Link;
  /** By runtime and node: the agent that has heard every command so far, as it was then. */
  readonly #inStep = new Map<string, Profile>();

  constructor(link: Link, controller: () => Controller) {
    this.#link = link;
    link.membership.on("down", () => this.#inStep.clear());
    link.membership.on("view", (view) => {
      const behind = this.#takeStock(view);
      if (behind.size === 0) return;
      for (const pod of [...controller().pods()]) {
        const { definition } = pod.state;
        const isBehind = isManaged(definition) && behind.has(postOf(definition));
        if (isBehind) controller().feed(pod, { type: "resume" });
      }
    });
  }

  execute(pod: PodDefinition, command: Command): void {
    const post = postOf(pod);
    const agent = this.#inStep.get(post);
    if (!agent) return;
    void this.#link.mailbox.send(agent.id, COMMAND, command).then((heard) => {
      if (!heard) this.#inStep.delete(post);
    });
  }

  /** Returns the posts whose agent is new, or may have missed something. */
  #takeStock({ members, settled }: View): Set<string> {
    const before = new Map(this.#inStep);
    const behind = new Set<string>();
    this.#inStep.clear();
    // Until all have shown themselves, a stand-by could be taken for the agent of its node.
    if (!settled) return behind;

    // Of two agents on one node the older has the containers, and it comes first.
    for (const agent of members) {
      const post = postOf(agent.abilities);
      if (agent.abilities.runtime !== "process" || this.#inStep.has(post)) continue;
      this.#inStep.set(post, agent);
      const known = before.get(post);
      if (known?.id !== agent.id || known.session !== agent.session) behind.add(post);
    }
    return behind;
  }
}

function postOf({ runtime, node }: { runtime?: string; node?: string }): string {
  return `${runtime} ${node}`;
}
