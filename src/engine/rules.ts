import { DEFAULT_RULES, type Rules } from "../reducer/rules.ts";
import type { EngineOptions } from "./engine.ts";

export function rulesOf({ confirmationMs, restarts }: EngineOptions): Rules {
  return { ...DEFAULT_RULES, ...restarts, confirmationMs };
}
