import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { eventually } from "./eventually.ts";

/** A zombie counts as gone: in a container, there may be no init to collect it. */
export function isRunning(pid: number): boolean {
  if (process.platform !== "linux") {
    const { stdout } = spawnSync("ps", ["-o", "stat=", "-p", `${pid}`], { encoding: "utf8" });
    return /^\s*[^Z\s]/.test(stdout);
  }
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export async function allGone(pids: readonly number[]): Promise<void> {
  assert.ok(pids.length > 0 && pids.every((pid) => pid > 1), `not process ids: ${pids}`);
  await eventually(`processes ${pids} to end`, () => !pids.some(isRunning));
}

export function scratchFolder(t: TestContext): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "fleetprobe-test-")));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Waits for a command to write whole lines to a file. */
export function textOf(folder: string, name: string): Promise<string> {
  const path = join(folder, name);
  return eventually(`the file ${name}`, () => {
    const text = existsSync(path) ? readFileSync(path, "utf8") : "";
    return text.endsWith("\n") && text.trim();
  });
}

/** A script that never ends, and writes the ids that `familyIn` reads. */
// biome-ignore lint/suspicious/noTemplateCurlyInString: unlike `$$`, this survives expansion
export const FAMILY_SCRIPT = "sleep 60 & echo $PPID ${$} $! > family; wait";

export interface Family {
  readonly helper: number;
  readonly main: number;
  readonly child: number;
}

export async function familyIn(folder: string): Promise<Family> {
  const [helper, main, child] = (await textOf(folder, "family")).split(" ").map(Number);
  assert.ok(helper && main && child);
  return { helper, main, child };
}
