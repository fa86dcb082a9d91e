/** Real kubectl, from `KUBECTL` or the `PATH`, with the config that `fleetprobe kubeconfig` prints. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { type CliOptions, type Ended, folderWith, runCli } from "../../support/cli.ts";
import { requiredProgram } from "../../support/programs.ts";

/** A command that is still running after this long has hung. */
const HUNG_AFTER_MS = 90_000;

export class Kubectl {
  readonly #t: TestContext;
  readonly #home: string;
  readonly #flags: readonly string[];

  private constructor(t: TestContext, home: string, flags: readonly string[]) {
    this.#t = t;
    this.#home = home;
    this.#flags = flags;
  }

  static async configured(t: TestContext, args: readonly string[], options?: CliOptions) {
    const { code, stdout, stderr } = await runCli(t, ["kubeconfig", ...args], options);
    assert.equal(code, 0, stderr);
    return new Kubectl(t, folderWith(t, { config: stdout }), []);
  }

  within(namespace: string): Kubectl {
    return new Kubectl(this.#t, this.#home, ["--namespace", namespace]);
  }

  /** The line is split at its spaces. A manifest goes to stdin. */
  start(line: string, manifest?: object) {
    const env = { HOME: this.#home, KUBECONFIG: join(this.#home, "config") };
    const args = [...this.#flags, ...line.split(" ")];
    const program = requiredProgram("KUBECTL", "kubectl");
    const child = spawn(program, args, { env, timeout: HUNG_AFTER_MS });
    this.#t.after(() => void child.kill());
    child.stdin.on("error", () => {}).end(manifest && JSON.stringify(manifest));

    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    const ended = new Promise<Ended>((resolve, reject) => {
      child.on("error", reject).on("close", (code) => resolve({ code, ...output }));
    });

    function prints(pattern: RegExp): Promise<void> {
      return new Promise((resolve, reject) => {
        const look = () => pattern.test(output.stdout) && resolve();
        child.stdout.on("data", look);
        look();
        void ended.then((end) =>
          reject(new Error(`${line}: no ${pattern} in ${JSON.stringify(end)}`)),
        );
      });
    }
    return { ended, prints };
  }

  /** Gives the output of a command that must succeed with no warning. */
  async run(line: string, manifest?: object): Promise<string> {
    const { code, stdout, stderr } = await this.start(line, manifest).ended;
    assert.deepEqual({ line, code, stderr }, { line, code: 0, stderr: "" });
    return stdout;
  }

  async refusal(line: string, manifest?: object): Promise<string> {
    const { code, stderr } = await this.start(line, manifest).ended;
    assert.equal(code, 1, `${line}: ${stderr}`);
    return stderr;
  }
}
