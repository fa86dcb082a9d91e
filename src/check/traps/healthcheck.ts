import type { ComposeService } from "../../spec/compose/service.ts";
import { figuresOfHealthcheck } from "../figures.ts";
import { healthcheckOf } from "../subject.ts";
import { time } from "../words.ts";
import { warnOfCommandTraps } from "./commands.ts";

export function warnOfHealthcheckTraps(service: ComposeService): void {
  const check = healthcheckOf(service);
  if (!check) return;
  const { command, retries, timeoutMs, intervalMs, startPeriodMs } = check;
  const written = service.fields.healthcheck;
  const spotOf = (field: string) => written.get(field)?.spot;

  const test = spotOf("test");
  if (command && test) {
    warnOfCommandTraps(command, test, 'write ["CMD-SHELL", "the whole command"]');
  }

  if (retries === 1) {
    const message = "is 1, so one slow answer makes the container unhealthy; raise it to 3 or more";
    spotOf("retries")?.warn("threshold-of-one", message);
  }
  // Docker's default timeout is above most intervals, so only one that was chosen is judged.
  if (timeoutMs > intervalMs && !written.get("timeout")?.isIncomplete) {
    const message = `the timeout of ${time(timeoutMs)} is above the interval of ${time(intervalMs)}; Docker waits out both for each retry, so a hang takes up to ${time(figuresOfHealthcheck(check).hang.maxMs)} to notice; lower the timeout, or raise the interval`;
    spotOf("timeout")?.warn("timeout-above-period", message);
  }
  const mayHavePeriod = service.fields.isPartial || written.get("start_period")?.isIncomplete;
  if (startPeriodMs === 0 && !mayHavePeriod) {
    const message = "applies only during a start period, and there is none; add start_period";
    spotOf("start_interval")?.warn("start-interval-without-period", message);
  }
}
