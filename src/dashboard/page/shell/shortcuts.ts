import { useEffect } from "preact/hooks";
import { podsLink, replaceLink } from "../routes.ts";

/** `/` goes to the search from anywhere. */
export function useShortcuts(): void {
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

function onKey(event: KeyboardEvent): void {
  const isTyping = (event.target as Element).closest("input, select, dialog");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();

  const search = () => document.querySelector<HTMLElement>("input[type=search]");
  if (!search()) {
    // Not by way of `hashchange`, which comes so late that the first letters would be lost.
    history.pushState(null, "");
    replaceLink(podsLink());
  }
  queueMicrotask(() => search()?.focus());
}
