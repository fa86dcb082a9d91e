import type { Mailbox, Topic } from "./mailbox.ts";

/** A question and its answer both carry it. */
type CallId = number | string;

export interface Question<Body> {
  readonly to: string;
  readonly topic: Topic<Body>;
  readonly body: Body;
  readonly withinMs: number;
}

interface OpenCall<Answer> {
  readonly to: string;
  settle(answer: Answer | undefined): void;
}

/** Questions that were sent to other processes, and that wait for their answers. */
export class Calls<Answer> {
  readonly #mailbox: Mailbox;
  readonly #open = new Map<CallId, OpenCall<Answer>>();

  constructor(mailbox: Mailbox) {
    this.#mailbox = mailbox;
  }

  /** Gives undefined if nobody listens, the time runs out or the call is given up on. */
  ask<Body>(
    id: CallId,
    { to, topic, body, withinMs }: Question<Body>,
  ): Promise<Answer | undefined> {
    return new Promise((resolve) => {
      const settle = (answer: Answer | undefined) => {
        clearTimeout(timer);
        this.#open.delete(id);
        resolve(answer);
      };
      const timer = setTimeout(settle, withinMs, undefined);
      this.#open.set(id, { to, settle });
      void this.#mailbox.send(to, topic, body).then((heard) => {
        if (!heard) settle(undefined);
      });
    });
  }

  /** An answer that comes late, or twice, is dropped. */
  answer(id: CallId, answer: Answer | undefined): void {
    this.#open.get(id)?.settle(answer);
  }

  giveUpOn(isGone: (receiver: string) => boolean): void {
    for (const { to, settle } of this.#open.values()) {
      if (isGone(to)) settle(undefined);
    }
  }
}
