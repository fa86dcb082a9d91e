import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { workerPath } from "../../support/package.ts";
import { slotOfPod } from "../scenario/cast.ts";
import type { Placement } from "../scenario/manifest.ts";
import type { Assignment, FromSimulator, News, Order, ToSimulator } from "../simulator/protocol.ts";
import type { Rig } from "./rig.ts";

type Reply<Type> = FromSimulator & { readonly type: Type };

/** The simulator's processes, as one. */
export class Simulators {
  onNews: (news: News) => void = () => {};

  readonly #children: ChildProcess[];
  readonly #rig: Rig;

  constructor(processes: number, rig: Rig) {
    this.#rig = rig;
    this.#children = Array.from({ length: processes }, () => this.#fork());
  }

  async open(assignment: Pick<Assignment, "scenario" | "layout">): Promise<Placement[]> {
    const processes = this.#children.length;
    const replies = await this.#askAll("opened", (index) => ({
      type: "open",
      assignment: { ...assignment, index, processes },
    }));
    return replies.flatMap(({ placements }) => placements);
  }

  begin(atMs: number): void {
    for (const child of this.#children) send(child, { type: "begin", atMs });
  }

  sample(): Promise<Reply<"sampled">[]> {
    return this.#askAll("sampled", () => ({ type: "sample" }));
  }

  order(order: Order): void {
    const child = this.#children[slotOfPod(order.pod) % this.#children.length];
    if (child) send(child, order);
  }

  #askAll<Type extends FromSimulator["type"]>(
    type: Type,
    question: (index: number) => ToSimulator,
  ): Promise<Reply<Type>[]> {
    const replies = this.#children.map(async (child, index) => {
      send(child, question(index));
      const [reply] = await once(child, type, { signal: this.#rig.signal });
      return reply as Reply<Type>;
    });
    return Promise.all(replies);
  }

  #fork(): ChildProcess {
    // Out of the terminal's process group, so that after Ctrl-C the containers outlive their pods.
    const child = fork(workerPath("simulator"), {
      detached: true,
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    child.on("message", (message: FromSimulator) => {
      if (message.type === "news") for (const news of message.news) this.onNews(news);
      else if (message.type === "failed") this.#rig.callOff(message.message);
      else child.emit(message.type, message);
    });

    const ended = new Promise<string>((resolve) => {
      child.on("error", ({ message }) => resolve(`a simulator could not start: ${message}`));
      child.on("exit", (code, signal) => resolve(`a simulator ended (${signal ?? code})`));
    });
    const kill = async () => {
      child.kill("SIGKILL");
      await ended;
    };
    this.#rig.adopt({ ended, kill });
    return child;
  }
}

function send(child: ChildProcess, message: ToSimulator): void {
  // An error means that it has ended, which calls the test off.
  child.send(message, () => {});
}
