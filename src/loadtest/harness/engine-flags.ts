import { type SettingName, settingNamed, variableOf } from "../../cli/settings/table.ts";
import { UserError } from "../../support/errors.ts";
import type { Variables } from "./engine.ts";

/** The harness needs these to find the engine, read it, and have it leave the containers alone. */
const RESERVED = /^(listen|token|token-file|output|log-level|runtime|redis(-.+)?)$/;

/**
 * Turns the flags that follow `--` into variables, so that each reaches the roles that have a use
 * for it. `allowed` is the settings of those roles.
 */
export function engineVariables(
  flags: readonly string[],
  allowed: readonly SettingName[],
): Variables {
  const variables: Record<string, string> = {};
  const rest = [...flags];
  for (let flag = rest.shift(); flag !== undefined; flag = rest.shift()) {
    const [, negated, written, attached] = /^--(no-)?([a-z-]+)(?:=(.*))?$/s.exec(flag) ?? [];
    const usable = allowed.filter((name) => !RESERVED.test(name));
    const name = usable.find((known) => known === written);
    if (!name) {
      const shown = JSON.stringify(flag.split("=")[0]);
      throw new UserError(
        `${shown} cannot be passed to the engine; it takes --${usable.join(", --")}`,
      );
    }

    const { kind } = settingNamed(name);
    const text = attached ?? (kind.placeholder === undefined ? String(!negated) : rest.shift());
    const value = text === undefined ? undefined : kind.parse(text, ".");
    if (text === undefined || value === undefined)
      throw new UserError(`--${name} must be ${kind.expected}`);
    // The engine runs in another folder, so it needs a path as it was resolved here.
    variables[variableOf(name)] = typeof value === "string" ? value : text;
  }
  return variables;
}
