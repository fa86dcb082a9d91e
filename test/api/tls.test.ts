import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect as connectPlain } from "node:net";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { connect } from "node:tls";
import { pino } from "pino";
import { startApi } from "../../src/api/server.ts";
import type { Service } from "../../src/engine/engine.ts";
import { makeIdentity } from "../probes/support/certificates.ts";
import { scratchFolder } from "../support/real-processes.ts";
import { LOOPBACK, logger } from "./harness.ts";

const service = {} as Service;

test("files that cannot serve are refused at the start", async (t) => {
  const folder = scratchFolder(t);
  const [one, other] = [makeIdentity(folder, "one"), makeIdentity(folder, "other")];
  const start = (certFile: string, keyFile: string) =>
    startApi({ listen: LOOPBACK, service, logger, tls: { certFile, keyFile } });
  await assert.rejects(start(`${folder}/none`, one.keyFrom.file), /cannot read .*none.*ENOENT/);
  await assert.rejects(start(one.keyFrom.file, one.keyFrom.file), /holds no certificate/);
  await assert.rejects(start(one.certFrom.file, other.keyFrom.file), /is not the .* key of/);
  writeFileSync(one.keyFrom.file, "");
  await assert.rejects(start(one.certFrom.file, one.keyFrom.file), /is not the .* key of/);
});

test("a renewed certificate is taken up, a half-renewed one is not, and no client delays the end", async (t) => {
  const folder = scratchFolder(t);
  const [old, renewed] = [makeIdentity(folder, "old"), makeIdentity(folder, "renewed")];
  const tls = { certFile: old.certFrom.file, keyFile: old.keyFrom.file };
  const warnings: string[] = [];
  const listening = pino({}, { write: (line) => void warnings.push(line) });
  t.mock.timers.enable({ apis: ["setInterval"] });
  const api = await startApi({ listen: LOOPBACK, service, logger: listening, tls });
  const address = { host: LOOPBACK.host, port: Number(new URL(api.url).port) };

  async function shownName(): Promise<unknown> {
    const socket = connect({
      ...address,
      ca: [old.cert, renewed.cert],
      checkServerIdentity: () => undefined,
    });
    await once(socket, "secureConnect");
    const { subject } = socket.getPeerCertificate();
    socket.destroy();
    return subject.CN;
  }

  writeFileSync(tls.certFile, renewed.cert);
  t.mock.timers.tick(60_000);
  while (warnings.length === 0) await setImmediate();
  assert.match(String(warnings), /keeps its certificate/);
  assert.equal(await shownName(), "old");

  writeFileSync(tls.keyFile, renewed.key);
  t.mock.timers.tick(60_000);
  while ((await shownName()) !== "renewed") await setImmediate();

  const silent = connectPlain(address).on("error", () => {});
  await once(silent, "connect");
  await Promise.all([api.close(), new Promise((resolve) => silent.resume().on("close", resolve))]);
});
