import { PROBE_KINDS } from "../../spec/model.ts";
import { type Behaviour, type Happening, MAIN, type Plot } from "./story.ts";

export const NO_PLOT: Plot = { behaviour: {}, timeline: [] };

/** Scripts and flakiness add up. Of anything else that both say, the later plot's holds. */
export function joinPlots(earlier: Plot, later: Plot): Plot {
  const behaviour = new Map(Object.entries(earlier.behaviour));
  for (const [name, conduct] of Object.entries(later.behaviour)) {
    const before = behaviour.get(name) ?? {};
    const joined = { ...before, ...conduct };
    if (before.flaky && conduct.flaky) joined.flaky = [...before.flaky, ...conduct.flaky];
    for (const kind of PROBE_KINDS) {
      if (!before[kind] || !conduct[kind]) continue;
      joined[kind] = [...before[kind], ...conduct[kind]].sort((a, b) => a.from - b.from);
    }
    behaviour.set(name, joined);
  }
  return {
    behaviour: Object.fromEntries(behaviour),
    timeline: [...earlier.timeline, ...later.timeline],
  };
}

export function containersNamedIn({ behaviour, timeline }: Plot): string[] {
  const struck = timeline.flatMap(({ fault, crash, update = {} }) => [
    ...Object.keys(update),
    ...[fault, crash].flatMap((deed) => deed?.container ?? []),
  ]);
  return [...new Set([...Object.keys(behaviour), ...struck])].filter((name) => name !== MAIN);
}

/** Puts a container's name wherever the plot says `$main`. */
export function withMain({ behaviour, timeline }: Plot, main: string): Plot {
  const { [MAIN]: conduct, ...others } = behaviour;
  const rename = <T extends { container: string }>(deed: T): T =>
    deed.container === MAIN ? { ...deed, container: main } : deed;
  const renamed = timeline.map((happening): Happening => {
    if (happening.fault) return { ...happening, fault: rename(happening.fault) };
    return happening.crash ? { ...happening, crash: rename(happening.crash) } : happening;
  });
  const own: Behaviour = conduct ? { [main]: conduct } : {};
  return joinPlots({ behaviour: own, timeline: renamed }, { behaviour: others, timeline: [] });
}

/** Whether two seeds can give two different runs. */
export function involvesChance({ behaviour }: Plot): boolean {
  return Object.values(behaviour)
    .flatMap((conduct) => [conduct, ...Object.values(conduct.runs ?? {})])
    .some(({ flaky }) => flaky?.some(({ chance }) => chance > 0 && chance < 1));
}
