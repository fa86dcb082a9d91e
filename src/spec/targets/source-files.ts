/** The files of a list's source. A path may have "*" in its last part, as in Prometheus. */
import { readdir } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import type { TargetList } from "./model.ts";

export function patternsOf(lists: readonly TargetList[]): string[] {
  return lists.flatMap(({ source }) => (source.type === "httpSD" ? [] : source.files));
}

export function matchesAny(patterns: readonly string[], path: string): boolean {
  const whole = resolve(path);
  return patterns.some(
    (pattern) => dirname(pattern) === dirname(whole) && fits(basename(pattern), basename(whole)),
  );
}

/** In order of name. A pattern that matches nothing stands for itself, a file that is missing. */
export async function filesMatching(patterns: readonly string[]): Promise<string[]> {
  const found = await Promise.all(patterns.map(expand));
  return [...new Set(found.flat())];
}

async function expand(pattern: string): Promise<string[]> {
  if (!basename(pattern).includes("*")) return [pattern];
  const names = await readdir(dirname(pattern)).catch(() => []);
  const matches = names.filter((name) => fits(basename(pattern), name)).sort();
  return matches.length > 0 ? matches.map((name) => join(dirname(pattern), name)) : [pattern];
}

/** As in a shell, "*" passes over hidden files, such as the one that a writer is about to rename. */
function fits(pattern: string, name: string): boolean {
  const [start = "", ...parts] = pattern.split("*");
  const end = parts.pop();
  if (end === undefined) return name === pattern;
  if (!name.startsWith(start) || (start === "" && name.startsWith("."))) return false;

  let offset = start.length;
  for (const part of parts) {
    const at = name.indexOf(part, offset);
    if (at < 0) return false;
    offset = at + part.length;
  }
  return name.slice(offset).endsWith(end);
}
