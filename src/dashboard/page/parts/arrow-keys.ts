import type { TargetedKeyboardEvent } from "preact";

/**
 * For a container of many small things, of which Tab reaches only one: the arrow keys, Home and End
 * move among its children.
 */
export function moveWithArrows(event: TargetedKeyboardEvent<HTMLElement>): void {
  const items = [...event.currentTarget.children] as HTMLElement[];
  const at = items.indexOf(event.target as HTMLElement);
  const perRow = items.filter(({ offsetTop }) => offsetTop === items[0]?.offsetTop).length;
  const destinations: Record<string, number> = {
    ArrowLeft: at - 1,
    ArrowRight: at + 1,
    ArrowUp: at - perRow,
    ArrowDown: at + perRow,
    Home: 0,
    End: items.length - 1,
  };
  const next = items[destinations[event.key] ?? -1];
  if (!next || event.altKey || event.metaKey) return;
  event.preventDefault();
  next.focus();
}
