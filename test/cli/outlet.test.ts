import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, it, type TestContext } from "node:test";
import { LogSink } from "../../src/cli/terminal/log-sink.ts";
import { createLogger } from "../../src/cli/terminal/logger.ts";
import { Outlet } from "../../src/cli/terminal/outlet.ts";
import { folderWith, jsonLines } from "../support/cli.ts";

/** An outlet into a real pipe, which nobody reads until `readAll` is called. */
function openPipe(t: TestContext, isTerminal = false) {
  const path = join(folderWith(t), "pipe");
  execFileSync("mkfifo", [path]);
  const readFd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writeFd = openSync(path, constants.O_WRONLY | constants.O_NONBLOCK);
  const outlet = new Outlet(writeFd, isTerminal);

  async function readAll(onceDrained = () => {}): Promise<string> {
    const reading = text(new Socket({ fd: readFd, writable: false }));
    await outlet.drained();
    onceDrained();
    await outlet.drained();
    closeSync(writeFd);
    return reading;
  }
  return { outlet, readAll, closeReader: () => closeSync(readFd) };
}

describe("an outlet", () => {
  it("delivers everything, in order, to a reader that comes late", async (t) => {
    const { outlet, readAll } = openPipe(t);
    const lines = Array.from({ length: 50_000 }, (_, i) => `é ${i}\n`);
    for (const line of lines) outlet.write(line);
    assert.equal(await readAll(), lines.join(""));
  });

  it("closes without a failure when its reader leaves", async (t) => {
    const { outlet, closeReader } = openPipe(t);
    closeReader();
    outlet.write("hello\n");
    await outlet.drained();
    assert.deepEqual([outlet.closed.aborted, outlet.failure], [true, undefined]);
  });

  it("gives up on a stalled reader when asked to", async (t) => {
    const { outlet } = openPipe(t);
    outlet.write("x".repeat(2 ** 21));
    await outlet.drainWithin(20);
    assert.equal(outlet.closed.aborted, true);
  });
});

describe("the log", () => {
  it("drops and counts lines while its reader stalls", async (t) => {
    const { outlet, readAll } = openPipe(t);
    const logger = createLogger("info", new LogSink(outlet));
    for (let i = 0; i < 1000; i++) logger.info("x".repeat(10_000));
    assert.ok(outlet.queuedChars < 5 * 2 ** 20);

    const lines = jsonLines<{ msg: string }>(await readAll(() => logger.info("back")));
    const dropped = Number(/^Dropped (\d+) log lines/.exec(String(lines.at(-2)?.msg))?.[1]);
    assert.equal(lines.length - 2 + dropped, 1000);
  });

  it("is held back while the table has the terminal, and readable afterwards", async (t) => {
    process.env.TERM = "xterm";
    process.env.NO_COLOR = "1";
    const { outlet, readAll } = openPipe(t, true);
    const sink = new LogSink(outlet);

    const held = sink.hold();
    createLogger("info", sink).warn({ pod: "web" }, "odd \x1b[2J");
    outlet.write("table\n");
    assert.equal(held.length, 1);
    sink.release();
    assert.match(await readAll(), /^table\n\d\d:\d\d:\d\d {2}warn {3}odd \ufffd\[2J {2}pod=web\n$/);
  });
});
