import type { Labels } from "../spec/model.ts";
import { ApiError } from "./http/status.ts";

/** Every requirement is tried on every pod, so there may not be many. */
const MAX_REQUIREMENTS = 50;

const KEY = String.raw`(?<key>[A-Za-z0-9][\w./-]*)`;
const PRESENCE = new RegExp(`^(?<not>!?) ?${KEY}$`);
const EQUALITY = new RegExp(String.raw`^${KEY} ?(?<operator>==?|!=) ?(?<value>[\w.-]*)$`);
const ORDER = new RegExp(String.raw`^${KEY} ?(?<operator>[<>]) ?(?<value>\d+)$`);
const SET = new RegExp(String.raw`^${KEY} (?<operator>in|notin) ?\((?<value>[\w., -]*)\)$`);

type LabelTest = (labels: Labels | undefined) => boolean;

/** Reads a Kubernetes label selector, such as `app=web,tier in (a, b),!canary`. */
export function parseLabelSelector(selector: string): LabelTest {
  const text = selector.replace(/\s+/g, " ").trim();
  // A comma inside brackets belongs to a set.
  const terms = text === "" ? [] : text.split(/,(?![^()]*\))/, MAX_REQUIREMENTS + 1);
  const tests = bounded("labelSelector", terms).map((term) => parseLabelRequirement(term.trim()));
  return (labels) => tests.every((test) => test(labels));
}

function parseLabelRequirement(term: string): LabelTest {
  const match = EQUALITY.exec(term) ?? SET.exec(term) ?? ORDER.exec(term) ?? PRESENCE.exec(term);
  if (!match?.groups) {
    throw new ApiError(
      "BadRequest",
      `cannot read "${term}" in labelSelector; ` +
        "write KEY=VALUE, KEY!=VALUE, KEY in (A,B), KEY notin (A,B), KEY or !KEY",
    );
  }
  const { key = "", not, operator, value = "" } = match.groups;
  const accepts = valueTest(operator ?? not, value);
  return (labels) => accepts(labels && Object.hasOwn(labels, key) ? labels[key] : undefined);
}

function valueTest(operator: string | undefined, operand: string): (value?: string) => boolean {
  const set = new Set<string | undefined>(operand.split(",").map((member) => member.trim()));
  switch (operator) {
    case "=":
    case "==":
    case "in":
      return (value) => set.has(value);
    case "!=":
    case "notin":
      return (value) => !set.has(value);
    case "<":
      return (value) => Number(value || undefined) < Number(operand);
    case ">":
      return (value) => Number(value || undefined) > Number(operand);
    case "!":
      return (value) => value === undefined;
    default:
      return (value) => value !== undefined;
  }
}

/** The fields that can be selected on, each with how to read it. */
export type Fields<T> = Readonly<Record<string, (item: T) => string | undefined>>;

export interface FieldSelector<T> {
  matches(item: T): boolean;
  /** The value that the selector pins a field to, if it does. */
  required(field: string): string | undefined;
}

/** Reads a Kubernetes field selector, such as `status.phase!=Running,spec.nodeName=vm-1`. */
export function parseFieldSelector<T>(selector: string, fields: Fields<T>): FieldSelector<T> {
  const terms = selector.split(",").filter((term) => term.trim() !== "");
  const requirements = bounded("fieldSelector", terms).map((term) => {
    const [, field = "", operator, value = ""] = /^([\w.]+) ?(==?|!=)(.*)$/.exec(term.trim()) ?? [];
    const read = Object.hasOwn(fields, field) ? fields[field] : undefined;
    if (!read) {
      throw new ApiError(
        "BadRequest",
        `cannot read "${term}" in fieldSelector; write FIELD=VALUE or FIELD!=VALUE, ` +
          `where FIELD is one of ${Object.keys(fields).join(", ")}`,
      );
    }
    return { field, read, value: value.trim(), equal: operator !== "!=" };
  });
  return {
    matches: (item) =>
      requirements.every(({ read, value, equal }) => ((read(item) ?? "") === value) === equal),
    required: (name) => requirements.find(({ field, equal }) => equal && field === name)?.value,
  };
}

function bounded(parameter: string, terms: string[]): string[] {
  if (terms.length <= MAX_REQUIREMENTS) return terms;
  throw new ApiError("BadRequest", `${parameter} may have at most ${MAX_REQUIREMENTS} terms`);
}
