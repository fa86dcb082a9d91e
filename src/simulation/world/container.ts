import { dockerCheckOf } from "../../spec/compose/pod.ts";
import type { HookName, ProbeKind } from "../../spec/model.ts";
import type { Conduct, Happening } from "../format/story.ts";
import type { Answer, Fault } from "../journal.ts";
import { SimulatedHealthcheck } from "./healthcheck.ts";
import type { Stage } from "./stage.ts";
import { answerUnder, healthyAnswer, type Spell, spellsOf } from "./vitals.ts";

const KILLED = 137;

/** One run of a simulated container. It begins when it is made. */
export class SimulatedContainer {
  readonly run: number;
  readonly conduct: Conduct;
  readonly healthcheck: SimulatedHealthcheck | undefined;
  exitCode: number | undefined;
  onExit: (exitCode: number) => void = () => {};
  readonly #stage: Stage;
  readonly #name: string;
  #spells: Spell[];
  /** Set by the stop signal. They take the place of the others for the probes that they script. */
  #drainingSpells: Spell[] | undefined;
  #fatalFault: Fault | undefined;

  constructor(stage: Stage, name: string, run: number, command: readonly string[] = []) {
    const behaviour = stage.story.behaviour[name];
    const nowMs = stage.clock.elapsedMs;
    this.run = run;
    this.conduct = { ...behaviour, ...behaviour?.runs?.[run] };
    this.#stage = stage;
    this.#name = name;

    const { cannotStart, startsAfter = 0, exitsAfter = Infinity, exitCode = 0 } = this.conduct;
    if (cannotStart) this.exitCode = 128;
    this.#log(cannotStart ? "cannot start" : ["starts", ...command].join(" "));
    this.#after(exitsAfter, () => this.crash(exitCode));

    const neverUp = { atMs: nowMs, container: name, outcome: "fail" } as const;
    const fault = startsAfter === Infinity ? neverUp : undefined;
    const boot = {
      fromMs: nowMs,
      toMs: nowMs + startsAfter * 1000,
      outcome: "fail",
      fault,
    } as const;
    this.#spells = [boot, ...spellsOf(this.conduct, name, nowMs)];
    if (startsAfter > 0) this.#after(startsAfter, () => this.#log("is up"));
    for (const spell of this.#spells) this.#announce(spell);
    this.healthcheck = this.#startHealthcheck();
  }

  signal(): void {
    if (this.exitCode !== undefined || this.#drainingSpells) return;
    const { onceSignalled = {}, stopsAfter = 0, stopCode = 0 } = this.conduct;
    this.#drainingSpells = spellsOf(onceSignalled, this.#name, this.#stage.clock.elapsedMs);
    this.#log("is signalled");
    this.#after(stopsAfter, () => this.#exit(stopCode));
  }

  kill(): void {
    this.#after(0, () => {
      this.#log("is killed");
      this.#exit(KILLED);
    });
  }

  /** It ends with nobody having asked it to. */
  crash(exitCode: number): void {
    if (this.exitCode !== undefined) return;
    const fault = {
      atMs: this.#stage.clock.elapsedMs,
      container: this.#name,
      outcome: "exit",
    } as const;
    this.#fatalFault = fault;
    this.#exit(exitCode, exitCode === 0 ? undefined : fault);
  }

  suffer({ outcome, probe, lasts, outlivesRestarts }: NonNullable<Happening["fault"]>): void {
    if (this.exitCode !== undefined && !outlivesRestarts) return;
    const { clock, outages } = this.#stage;
    const fromMs = clock.elapsedMs;
    const fault = { atMs: fromMs, container: this.#name, outcome, probe };
    const spell = { fromMs, toMs: fromMs + lasts * 1000, outcome, probe, fault };
    const withSpell = (spells: readonly Spell[] = []) => {
      const live = spells.filter(({ toMs }) => toMs > fromMs);
      const isCovered = live.some((other) => other.fault && covers(other, spell));
      return isCovered ? undefined : [...live, spell];
    };

    const spells = withSpell(outlivesRestarts ? outages.get(this.#name) : this.#spells);
    if (!spells) return;
    if (outlivesRestarts) {
      outages.set(this.#name, spells);
      this.#log(`loses what it depends on${seenBy(probe)}`, fault);
      const text = `what ${this.#name} depends on is back`;
      if (lasts < Infinity) clock.after(lasts * 1000, () => this.#stage.log({ type: "pod", text }));
    } else {
      this.#spells = spells;
      this.#announce(spell);
    }
  }

  runHook(hook: HookName, onEnd: (failed: boolean) => void): void {
    const { takes = 0, fails = false } = this.conduct[hook] ?? {};
    this.#log(`${hook} begins`);
    this.#after(takes, () => {
      this.#log(`${hook} ends`);
      onEnd(fails);
    });
  }

  answer(probe: ProbeKind, timeoutMs: number): Answer {
    if (this.exitCode !== undefined) {
      return { outcome: "fail", durationMs: 0, fault: this.#fatalFault };
    }
    const { clock, outages, random } = this.#stage;
    const question = { probe, timeoutMs, nowMs: clock.elapsedMs };
    const own = (this.conduct.onceSignalled?.[probe] && this.#drainingSpells) || this.#spells;
    const spells = [...own, ...(outages.get(this.#name) ?? [])];
    return answerUnder(spells, question) ?? healthyAnswer(this.conduct, question, random);
  }

  #startHealthcheck(): SimulatedHealthcheck | undefined {
    const { story, clock, log } = this.#stage;
    const spec = story.pod.spec.containers.find(({ name }) => name === this.#name);
    const check = spec && dockerCheckOf(spec);
    if (!check) return undefined;

    const startedAtMs = clock.elapsedMs;
    const about = { container: this.#name, instance: this.run, probe: "liveness" } as const;
    const where = { isHealthcheck: true, worker: "docker", address: story.pod.address };
    return new SimulatedHealthcheck(check, {
      ageMs: () => clock.elapsedMs - startedAtMs,
      after: (ms, callback) => this.#after(ms / 1000, callback),
      answer: (timeoutMs) => {
        const answer = this.answer(about.probe, timeoutMs);
        log({ type: "probe", ...about, ...where, answer });
        return answer;
      },
      onVerdict: () => this.#stage.recheck(),
    });
  }

  #announce({ fromMs, toMs, outcome, probe, fault }: Spell): void {
    if (!fault) return;
    const nowMs = this.#stage.clock.elapsedMs;
    const text = `${outcome === "hang" ? "hangs" : "breaks"}${seenBy(probe)}`;
    if (fromMs === nowMs) this.#log(text, fault);
    else this.#after((fromMs - nowMs) / 1000, () => this.#log(text, fault));
    this.#after((toMs - nowMs) / 1000, () => this.#log(`recovers${seenBy(probe)}`));
  }

  #exit(exitCode: number, fault?: Fault): void {
    this.exitCode = exitCode;
    this.#log(`exits ${exitCode}`, fault);
    this.onExit(exitCode);
  }

  /** Nothing that a container has planned outlives it. */
  #after(seconds: number, callback: () => void): void {
    if (seconds === Infinity) return;
    this.#stage.clock.after(Math.round(seconds * 1000), () => {
      if (this.exitCode === undefined) callback();
    });
  }

  #log(text: string, fault?: Fault): void {
    this.#stage.log({ type: "container", container: this.#name, instance: this.run, text, fault });
  }
}

function seenBy(probe: ProbeKind | undefined): string {
  return probe ? ` for its ${probe} probe` : "";
}

/** A container that hangs for good cannot hang again. */
function covers(spell: Spell, other: Spell): boolean {
  const spansIt = spell.fromMs <= other.fromMs && spell.toMs >= other.toMs;
  return spansIt && (spell.probe === undefined || spell.probe === other.probe);
}
