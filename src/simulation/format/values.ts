/** The single values of a scenario, whose messages say how to write them. */
import { z } from "zod";
import { WORDING } from "../../spec/kubernetes/validate.ts";
import { writtenAs } from "../../spec/kubernetes/written-as.ts";
import { parseDurationMs } from "../../support/duration.ts";

export const MAX_DAYS = 30;
export const MAX_SECONDS: number = MAX_DAYS * 86_400;

const NUMBER = /^\d{1,15}(\.\d{1,15})?$/;
const TIME_RULE = `a number of seconds, or a time such as 90s or 5m, up to ${MAX_DAYS}d`;

/** Gives undefined for anything but `90`, `1.5` or a duration with its unit. */
export function secondsOf(text: string): number | undefined {
  if (NUMBER.test(text)) return Number(text);
  if (/^0(ms|[smhd])$/.test(text)) return 0;
  const ms = parseDurationMs(text);
  return ms && ms / 1000;
}

/** A number that may also be written as text, which `read` understands. */
function numeric(
  read: (text: string) => number | undefined,
  isValid: (value: number) => boolean,
  rule: string,
): z.ZodType<number> {
  return writtenAs(z.union([z.number(), z.string()])).transform((input, context) => {
    const value = typeof input === "string" ? read(input.trim()) : input;
    if (typeof value === "number" && isValid(value)) return value;
    context.addIssue(input === undefined ? `is required: ${rule}` : `must be ${rule}`);
    return z.NEVER;
  });
}

const isTime = (value: number) => value >= 0 && value <= MAX_SECONDS;

export const seconds: z.ZodType<number> = numeric(secondsOf, isTime, TIME_RULE);

export const secondsOrForever: z.ZodType<number> = numeric(
  (text) => (text === "forever" ? Infinity : secondsOf(text)),
  (value) => isTime(value) || value === Infinity,
  `${TIME_RULE}, or forever`,
);

export const wholeNumber: z.ZodType<number> = numeric(
  (text) => (NUMBER.test(text) ? Number(text) : undefined),
  (value) => Number.isSafeInteger(value) && value >= 0,
  "a whole number, 0 or more",
);

/** From 0 to 1. */
export const chance: z.ZodType<number> = numeric(
  (text) => {
    const [, amount = "", percent] = /^([^%\s]*) ?(%?)$/.exec(text) ?? [];
    return NUMBER.test(amount) ? Number(amount) / (percent ? 100 : 1) : undefined;
  },
  (value) => value >= 0 && value <= 1,
  "a percentage with its sign, such as 2%, or a share from 0 to 1",
);

/** A mapping with no other keys than these. */
export function only<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> {
  const advice = `is not known here; use one of ${Object.keys(shape).join(", ")}`;
  return z.strictObject(shape, {
    error: ({ code }) => (code === "unrecognized_keys" ? advice : undefined),
  });
}

/** Picks the schema by the input, so that an error is about the form that was meant. */
export function either<Text, Other>(
  ifText: z.ZodType<Text>,
  otherwise: z.ZodType<Other>,
): z.ZodType<Text | Other> {
  return writtenAs(z.union([ifText, otherwise])).transform((input, context) => {
    const schema = typeof input === "object" ? otherwise : ifText;
    const { data, error } = schema.safeParse(input, WORDING);
    for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
    return data as Text | Other;
  });
}
