/** What the process helper and its owner say to each other. All of it is plain JSON. */

export interface Launch {
  /** The program and its arguments. No shell reads them. */
  readonly command: readonly string[];
  /** Added to the minimal environment. */
  readonly env: Readonly<Record<string, string>>;
  readonly cwd?: string;
}

/** Each task runs in a process group of its own. */
export type Task = Launch &
  (
    | { readonly role: "probe"; readonly timeoutMs: number }
    | { readonly role: "container"; readonly forwardOutput: boolean }
    /** What a hook leaves running stays until it is told to go. Its output is discarded. */
    | { readonly role: "hook" }
  );

export type HelperRequest = { readonly id: number } & (
  | { readonly type: "start"; readonly task: Task }
  /** For the main process alone. */
  | { readonly type: "signal"; readonly signal: number }
  /** For the whole group. */
  | { readonly type: "kill" }
);

export interface NotStarted {
  readonly type: "notStarted";
  readonly cause: "exec" | "resources" | "overload";
  readonly message: string;
}

/** How a task ended. `stalled` says that the helper stood still for too much of a probe's time. */
export type Ending =
  | NotStarted
  | {
      readonly type: "exited";
      /** 128 plus the signal's number if a signal ended it. */
      readonly exitCode: number;
      /** The start of a probe's output, or the end of a container's. */
      readonly output: string;
      readonly stalled?: boolean;
    }
  | { readonly type: "timedOut"; readonly stalled: boolean }
  | { readonly type: "lost"; readonly message: string };

export interface Output {
  readonly stream: "stdout" | "stderr";
  readonly text: string;
  /** How much of the container's output was dropped since the last piece. */
  readonly droppedBytes: number;
}

export type HelperReply = { readonly id: number } & (
  | { readonly type: "started"; readonly pid: number }
  | { readonly type: "output"; readonly output: Output }
  /** With `lingers`, the group still has members, and `released` follows when it has none. */
  | { readonly type: "ended"; readonly ending: Ending; readonly lingers?: boolean }
  | { readonly type: "released" }
);

/** A probe that the helper could not get to in this time is dropped: the next one is fresher. */
export const MAX_PROBE_WAIT_MS = 2000;
