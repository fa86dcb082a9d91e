/** A line chart over the time of the run, as inline SVG that takes its colours from the page. */
import type { Point } from "../grading/samples.ts";
import { elapsed } from "./figures.ts";

export interface Chart {
  readonly title: string;
  /** From a field to its name in the legend. The last is drawn on top. */
  readonly lines: Readonly<Partial<Record<keyof Point, string>>>;
  format(value: number): string;
}

const WIDTH = 480;
const HEIGHT = 200;
const PLOT = { left: 62, right: WIDTH - 18, top: 10, bottom: HEIGHT - 24 };
const MAX_TICKS = 5;
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400];

/** Gives nothing if none of its fields was measured. */
export function drawChart({ title, lines, format }: Chart, series: readonly Point[]): string {
  const fields = Object.keys(lines) as (keyof Point)[];
  const values = fields.flatMap((field) => series.flatMap((point) => point[field] ?? []));
  if (values.length === 0) return "";

  const valueStep = roundStep((Math.max(...values) || 1) / (MAX_TICKS - 1));
  const top = Math.max(Math.ceil(Math.max(...values) / valueStep), 1) * valueStep;
  const end = series.at(-1)?.seconds ?? 1;
  const timeStep = TIME_STEPS.find((step) => end / step <= MAX_TICKS + 1.5) ?? end;
  const x = (seconds: number) => between(PLOT.left, PLOT.right, seconds / end);
  const y = (value: number) => between(PLOT.bottom, PLOT.top, value / top);

  const grid = ticks(top, valueStep).map(
    (value) =>
      `<path class="grid" d="M${PLOT.left} ${y(value)}H${PLOT.right}"/>` +
      `<text x="${PLOT.left - 8}" y="${y(value)}" dy="4" text-anchor="end">${format(value)}</text>`,
  );
  const times = ticks(end, timeStep).map(
    (at) => `<text x="${x(at)}" y="${HEIGHT - 6}" text-anchor="middle">${elapsed(at)}</text>`,
  );
  const tone = (field: keyof Point) => (field === fields.at(-1) ? "main" : "second");
  const paths = fields.map((field) => {
    // A sample that is missing breaks the line. The step of no length shows a lone one as a dot.
    const steps = series.map((point, i) => {
      const value = point[field];
      if (value === undefined) return "";
      const place = `${x(point.seconds)} ${y(value)}`;
      return series[i - 1]?.[field] === undefined ? `M${place}h0` : `L${place}`;
    });
    return `<path class="line ${tone(field)}" d="${steps.join("")}"/>`;
  });
  const legend = fields.map((field) => `<span class="key ${tone(field)}">${lines[field]}</span>`);

  return `<figure><figcaption><h2>${title}</h2>${legend.join("")}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${title} over time">
${[...grid, ...times, ...paths].join("\n")}
</svg></figure>`;
}

function between(from: number, to: number, share: number): string {
  return (from + (to - from) * share).toFixed(1);
}

function ticks(end: number, step: number): number[] {
  return Array.from({ length: Math.floor(end / step + 0.01) + 1 }, (_, i) => i * step);
}

/** The next of 1, 2, 5, 10, 20 and so on, up or down. */
function roundStep(atLeast: number): number {
  const power = 10 ** Math.floor(Math.log10(atLeast));
  return power * ([1, 2, 5].find((factor) => factor * power >= atLeast) ?? 10);
}
