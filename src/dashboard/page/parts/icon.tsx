import type { VNode } from "preact";

const CIRCLE = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";

/** Strokes on a 16 by 16 grid. Each state has a shape of its own, so none relies on its colour. */
const PATHS = {
  check: "M3 8.5l3.2 3.2L13 4.5",
  cross: "M4 4l8 8M12 4l-8 8",
  passing: `${CIRCLE}M5.3 8.2l1.9 1.9l3.5-3.9`,
  failing: "M5.3 1.75h5.4l3.55 3.55v5.4l-3.55 3.55H5.3L1.75 10.7V5.3zM6 6l4 4M10 6l-4 4",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  waiting: `${CIRCLE}M8 4.8V8l2.2 1.4`,
  ended: "M3.5 3.5h9v9h-9z",
  unknown: "M5.5 5.5a2.5 2.5 0 1 1 3.6 2.3c-.7.4-1.1.9-1.1 1.7M8 12.5v.1",
  info: `${CIRCLE}M8 7.5v3.5M8 5v.1`,
  restart: "M13.2 9.5A5.4 5.4 0 1 1 12 4.4l1.5 1.6M13.6 2.4v3.7H9.9",
  play: "M5 3l8 5l-8 5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  shield: "M8 1.75l5.25 2v4c0 3-2.1 5.2-5.25 6.5c-3.15-1.3-5.25-3.5-5.25-6.5v-4z",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 1 0 0-9M10.4 10.4l3.4 3.4",
  theme: "M13.8 9.6A6 6 0 1 1 6.4 2.2a4.8 4.8 0 0 0 7.4 7.4z",
  leave: "M6.5 2.5h-4v11h4M6.5 8h7M11 5l3 3l-3 3",
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
