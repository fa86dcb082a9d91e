import assert from "node:assert/strict";
import type { TestContext } from "node:test";
import { pino } from "pino";
import type { CommandDetail } from "../../../src/reducer/effects.ts";
import type { RuntimeReport } from "../../../src/reducer/inputs.ts";
import { ProcessRuntime } from "../../../src/runtimes/process/runtime.ts";
import type { ContainerSpec } from "../../../src/spec/model.ts";
import { eventually } from "../../support/eventually.ts";
import { scratchFolder } from "../../support/real-processes.ts";

const POD = { namespace: "default", name: "web" };
export const CONTAINER = { uid: "u1", container: "app" };

/** A real runtime with one container, in a folder of its own. */
export class Harness {
  readonly reports: RuntimeReport[] = [];
  readonly logs: Record<string, unknown>[] = [];
  readonly runtime: ProcessRuntime;
  readonly folder: string;
  gracePeriodSeconds = 0;

  constructor(t: TestContext) {
    t.after(() => this.runtime.close());
    this.folder = scratchFolder(t);
    this.runtime = new ProcessRuntime({
      host: "127.0.0.1",
      logger: pino({ level: "debug" }, { write: (line) => this.logs.push(JSON.parse(line)) }),
      onReport: (pod, report) => {
        assert.deepEqual(pod, POD);
        this.reports.push(report);
      },
    });
  }

  send(detail: CommandDetail, instance = 1): void {
    const reportsBefore = this.reports.length;
    this.runtime.execute({ ...POD, ...CONTAINER, instance, ...detail });
    assert.equal(this.reports.length, reportsBefore, "reported from within execute");
  }

  start(script: string, rest: Partial<ContainerSpec> = {}, instance = 1): void {
    const spec = { name: "app", command: ["sh", "-c", script], ...rest };
    const { folder: directory, gracePeriodSeconds } = this;
    this.send({ type: "start", spec, directory, gracePeriodSeconds }, instance);
  }

  report<Type extends RuntimeReport["type"]>(
    type: Type,
    instance = 1,
  ): Promise<Extract<RuntimeReport, { type: Type }>> {
    return eventually(`${type} of instance ${instance}`, () =>
      this.reports.find(
        (report): report is Extract<RuntimeReport, { type: Type }> =>
          report.type === type && report.instance === instance,
      ),
    );
  }

  /** The reports so far, each as its type and instance. */
  async story(): Promise<string[]> {
    await new Promise(setImmediate);
    return this.reports.map(({ type, instance }) => `${type} ${instance}`);
  }
}
