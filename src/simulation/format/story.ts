/** What a simulation is given. Times are in seconds. */
import { z } from "zod";
import { PAUSABLE } from "../../reducer/pauses.ts";
import { RUNTIMES } from "../../spec/model.ts";

const seconds = z.number().nonnegative();
const duration = z.union([seconds, z.literal("forever").transform(() => Infinity)]);
const fields = z.record(z.string(), z.unknown());

const outcome = z.enum(["pass", "fail", "warn", "hang", "unknown", "lost"]);
/** One outcome for good, or each from the container's age that is its key. Before any, it passes. */
const outcomes = z.union([outcome, z.record(z.string().regex(/^\d+(\.\d+)?$/), outcome)]);
const probes = z.strictObject({ startup: outcomes, liveness: outcomes, readiness: outcomes });
const hook = z.strictObject({ takes: duration, fails: z.boolean() }).partial();

const conduct = probes
  .extend({
    exitsAfter: seconds,
    exitCode: z.int(),
    /** How long it needs after the stop signal, and the code that it then exits with. */
    stopsAfter: duration,
    stopCode: z.int(),
    /** What its probes find once it has had the stop signal, by the time since. */
    onceSignalled: probes.partial(),
    cannotStart: z.boolean(),
    postStart: hook,
    preStop: hook,
  })
  .partial();

/** `runs` changes the conduct of single runs: 1 is the first. */
const behaviour = conduct.extend({ runs: z.record(z.string().regex(/^\d+$/), conduct).optional() });

const grace = z.strictObject({ gracePeriodSeconds: seconds.optional() });
const at = z.strictObject({ at: seconds });

const annotations = z.record(z.string(), z.string());

const pause = z.strictObject({
  what: z.enum(PAUSABLE).default("restarts"),
  pod: z.string().optional(),
  container: z.string().optional(),
  reason: z.string().optional(),
  lasts: seconds.optional(),
});

/** In place of the engine's defaults. */
const rules = z
  .strictObject({
    observe: z.boolean(),
    restartLimit: z.int(),
    backoff: z.strictObject({ first: seconds, max: seconds, reset: seconds }),
  })
  .partial();

const happening = z.union([
  at.extend({ delete: grace }),
  at.extend({ evict: grace }),
  at.extend({ forget: z.literal(true) }),
  /** Fields to set on containers, by name. `null` removes a field. */
  at.extend({ update: z.record(z.string(), fields) }),
  at.extend({ updateSpec: fields }),
  at.extend({ podIP: z.string() }),
  at.extend({
    gate: z.strictObject({ type: z.string(), status: z.enum(["True", "False", "Unknown"]) }),
  }),
  at.extend({
    report: z.strictObject({
      type: z.enum(["started", "exited"]),
      container: z.string(),
      /** `$restart` stands for the id of the latest restart action. */
      actionId: z.string().optional(),
      containerId: z.string().optional(),
      address: z.string().optional(),
      exitCode: z.int().optional(),
    }),
  }),
  at.extend({ guard: z.enum(["hold", "permit"]) }),
  at.extend({ pause }),
  /** Lifts every pause. */
  at.extend({ resume: z.literal(true) }),
  at.extend({ annotate: annotations }),
  at.extend({
    restart: z
      .strictObject({ id: z.string(), container: z.string(), reason: z.string() })
      .partial(),
  }),
  at.extend({
    restartEngine: z.strictObject({ downFor: seconds.default(0), rules: rules.optional() }),
  }),
]);

export const STORY = z.strictObject({
  runtime: z.enum(RUNTIMES).default("process"),
  /** A Kubernetes pod spec. `image` and `command` may be left out. */
  spec: z.looseObject({
    containers: z.array(z.looseObject({ name: z.string() })),
    initContainers: z.array(z.looseObject({ name: z.string() })).optional(),
  }),
  annotations: annotations.default({}),
  rules: rules.default({}),
  /** By container name. One that is left out runs until it is signalled, and passes its probes. */
  behaviour: z.record(z.string(), behaviour).default({}),
  /** Someone carries out the actions of an external pod, and reports back. */
  subscriber: z.boolean().default(false),
  /** A `blind` worker sees every probe fail. */
  workers: z.record(z.string(), z.enum(["sound", "blind"])).default({ local: "sound" }),
  timeline: z.array(happening).default([]),
  runFor: seconds,
});

export type Story = z.infer<typeof STORY>;
export type Conduct = z.infer<typeof conduct>;
export type Happening = z.infer<typeof happening>;
export type Outcome = z.infer<typeof outcome>;
export type Outcomes = z.infer<typeof outcomes>;

export function containerNames({ spec }: Story): string[] {
  return [...(spec.initContainers ?? []), ...spec.containers].map(({ name }) => name);
}
