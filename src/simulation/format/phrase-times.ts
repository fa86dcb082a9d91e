import { quote } from "../../spec/kubernetes/fields.ts";
import { UserError } from "../../support/errors.ts";
import { MAX_DAYS, MAX_SECONDS, secondsOf } from "./values.ts";

/** In seconds, by the word before each. "in" and "takes" count as "after". */
export type Times = { readonly [word in "at" | "after" | "for" | "every"]?: number };

const UNITS: Readonly<Record<string, string>> = {
  ms: "ms|millisecs?|milliseconds?",
  s: "s|secs?|seconds?",
  m: "m|mins?|minutes?",
  h: "h|hrs?|hours?",
  d: "d|days?",
};

const LEAD = "(?<=^| )(at|after|in|takes?|for|every) ";
const AMOUNT = `(\\d{1,9}(?:\\.\\d{1,9})? ?|an? |)(${Object.values(UNITS).join("|")})(?![a-z])`;
const TIME = new RegExp(`${LEAD}(${AMOUNT}(?: ?(?=\\d)${AMOUNT}){0,4})(?= |$)`, "g");
const WITHOUT_UNIT = new RegExp(`${LEAD}[\\d.]+(?= |$)`);

/** Takes the times out of a clause in lower case. Throws `UserError`. */
export function takeTimes(clause: string): { times: Times; rest: string } {
  const refuse = (why: string) => new UserError(`cannot read ${quote(clause)}; ${why}`);
  const times: { -readonly [word in keyof Times]: number } = {};

  const rest = clause.replace(TIME, (_, lead: string, written: string) => {
    const word = lead === "at" || lead === "for" || lead === "every" ? lead : "after";
    const value = sumOf(written);
    if (word in times) throw refuse("it has two times for one thing, so put a comma between them");
    if (value > MAX_SECONDS) throw refuse(`a time is limited to ${MAX_DAYS} days`);
    if (word === "every" && value < 1) throw refuse("nothing can repeat more than once a second");
    times[word] = value;
    return "";
  });
  if (WITHOUT_UNIT.test(rest)) {
    throw refuse("a time needs its unit, as in 500 ms, 1.5 s, 5 min or 2 h");
  }
  return { times, rest: rest.replace(/ +/g, " ").trim() };
}

/** "1 min 30 s", "1m30s", "an hour" or "minute". */
function sumOf(written: string): number {
  let total = 0;
  for (const [, amount = "", unit = ""] of written.matchAll(new RegExp(AMOUNT, "g"))) {
    const symbol = Object.keys(UNITS).find((key) => new RegExp(`^(${UNITS[key]})$`).test(unit));
    total += secondsOf(`${/^\d/.test(amount) ? amount.trim() : 1}${symbol}`) ?? 0;
  }
  return total;
}
