import type { Labels } from "./model.ts";

/** One term of a Kubernetes label selector. `values` is empty for a test of presence. */
export interface Requirement {
  readonly key: string;
  readonly operator: "in" | "notin" | "exists" | "absent" | "<" | ">";
  readonly values: readonly string[];
}

/** Every requirement is tried on every pod, so there may not be many. */
export const MAX_REQUIREMENTS = 50;

const KEY = String.raw`(?<key>[A-Za-z0-9][\w./-]*)`;
const PRESENCE = new RegExp(`^(?<operator>!?) ?${KEY}$`);
const EQUALITY = new RegExp(String.raw`^${KEY} ?(?<operator>==?|!=) ?(?<value>[\w.-]*)$`);
const ORDER = new RegExp(String.raw`^${KEY} ?(?<operator>[<>]) ?(?<value>\d+)$`);
const SET = new RegExp(String.raw`^${KEY} (?<operator>in|notin) ?\((?<value>[\w., -]*)\)$`);

const OPERATORS: Readonly<Record<string, Requirement["operator"]>> = {
  "=": "in",
  "==": "in",
  in: "in",
  "!=": "notin",
  notin: "notin",
  "<": "<",
  ">": ">",
  "!": "absent",
  "": "exists",
};

/** Reads a selector such as `app=web,tier in (a, b),!canary`. */
export function parseSelector(
  selector: string,
): { requirements: Requirement[] } | { problem: string } {
  const text = selector.replace(/\s+/g, " ").trim();
  const terms = text === "" ? [] : termsOf(text);
  if (terms.length > MAX_REQUIREMENTS) {
    return { problem: `a label selector may have at most ${MAX_REQUIREMENTS} terms` };
  }

  const requirements: Requirement[] = [];
  for (const term of terms.map((each) => each.trim())) {
    const match = EQUALITY.exec(term) ?? SET.exec(term) ?? ORDER.exec(term) ?? PRESENCE.exec(term);
    const { key, operator: sign = "", value } = match?.groups ?? {};
    const operator = OPERATORS[sign];
    if (!key || !operator) {
      const forms = "KEY=VALUE, KEY!=VALUE, KEY in (A,B), KEY notin (A,B), KEY or !KEY";
      return { problem: `cannot read "${term}" in the label selector; write ${forms}` };
    }
    requirements.push({ key, operator, values: value?.split(",").map((v) => v.trim()) ?? [] });
  }
  return { requirements };
}

/** A comma inside brackets belongs to a set. */
function termsOf(text: string): string[] {
  const terms: string[] = [];
  let start = 0;
  for (const { 0: found, index } of text.matchAll(/\([^()]*\)|,/g)) {
    if (found !== ",") continue;
    terms.push(text.slice(start, index));
    start = index + 1;
  }
  return [...terms, text.slice(start)];
}

export function selects(requirements: readonly Requirement[], labels: Labels = {}): boolean {
  return requirements.every((requirement) =>
    accepts(
      requirement,
      Object.hasOwn(labels, requirement.key) ? labels[requirement.key] : undefined,
    ),
  );
}

function accepts({ operator, values }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case "in":
      return value !== undefined && values.includes(value);
    case "notin":
      return value === undefined || !values.includes(value);
    case "<":
      return Number(value || undefined) < Number(values[0]);
    case ">":
      return Number(value || undefined) > Number(values[0]);
    case "exists":
      return value !== undefined;
    case "absent":
      return value === undefined;
  }
}
