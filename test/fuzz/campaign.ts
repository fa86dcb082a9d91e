/**
 * Seeded fuzzing: good samples, damaged a little. For a longer or a different campaign:
 *   FUZZ_TIMES=500 FUZZ_SEED=7 node --import tsx --test test/fuzz/*.test.ts
 */
import { runInNewContext } from "node:vm";
import { type Random, seededRandom } from "../../src/support/random.ts";

const TIMES = Number(process.env.FUZZ_TIMES ?? 1);
const SEED = Number(process.env.FUZZ_SEED ?? 1);

/** For a whole campaign, which takes under a second. */
const HANG_MS = 60_000;

export interface Campaign {
  readonly samples: readonly string[];
  /** What the parser gives a meaning to. */
  readonly tokens: readonly string[];
  readonly cases: number;
  /** Each token is also repeated to this length, at which a quadratic parser never ends. */
  readonly longest?: number;
}

/** `check` throws if the parser did wrong. */
export function fuzz(campaign: Campaign, check: (input: string, random: Random) => void): void {
  let current = "";
  const run = () => {
    for (const [input, random] of casesOf(campaign)) {
      current = input;
      check(input, random);
    }
  };
  try {
    // Only this can end code that never yields.
    runInNewContext("run()", { run }, { timeout: HANG_MS * TIMES });
  } catch (cause) {
    const shown = JSON.stringify(current.slice(0, 1000));
    throw new Error(`with seed ${SEED}: ${shown}\n${cause}`, { cause });
  }
}

function* casesOf(campaign: Campaign): Generator<[string, Random]> {
  const { samples, tokens, cases, longest } = campaign;
  for (let index = 0; index < cases * TIMES; index++) {
    const random = seededRandom(SEED, index);
    let input = pick(samples, random);
    for (let edits = below(4, random); edits > 0; edits--) input = damage(input, campaign, random);
    yield [input, random];
  }
  if (!longest) return;
  for (let index = 0; index < tokens.length * Math.ceil(TIMES / 10); index++) {
    const random = seededRandom(SEED, index);
    const [sample, token] = [pick(samples, random), tokens[index % tokens.length] as string];
    const at = below(sample.length + 1, random);
    yield [sample.slice(0, at) + token.repeat(longest / token.length) + sample.slice(at), random];
  }
}

export function below(limit: number, random: Random): number {
  return Math.floor(random() * limit);
}

function pick<T>(choices: readonly T[], random: Random): T {
  return choices[below(choices.length, random)] as T;
}

function damage(text: string, { samples, tokens }: Campaign, random: Random): string {
  const from = below(text.length + 1, random);
  const to = from + below(8, random);
  const [before, part, after] = [text.slice(0, from), text.slice(from, to), text.slice(to)];
  const edits = [
    () => before + after,
    () => before,
    () => before + pick(tokens, random) + part + after,
    () => before + pick(tokens, random) + after,
    () => before + String.fromCharCode(below(256, random)) + text.slice(from + 1),
    () => before + part.repeat(2 + below(40, random)) + after,
    () => before + pick(samples, random).slice(below(text.length, random)),
  ];
  return pick(edits, random)();
}
