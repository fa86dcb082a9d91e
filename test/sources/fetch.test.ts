import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { type TestContext, test } from "node:test";
import { fetchTargets } from "../../src/sources/lists/fetch.ts";
import { shownUrl } from "../../src/spec/targets/url-pod.ts";
import { makeIdentity } from "../probes/support/certificates.ts";
import { scratchFolder } from "../support/real-processes.ts";

async function addressOf(t: TestContext, server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function fetchFrom(url: string) {
  const source = { url, refreshSeconds: 30, httpHeaders: [], nameLabel: "name" };
  const { signal } = new AbortController();
  return fetchTargets({ type: "httpSD", ...source }, {}, signal);
}

test("a URL's user and password are sent as Basic authentication", async (t) => {
  const expected = `Basic ${Buffer.from("ops:hunter2/@").toString("base64")}`;
  const server = createServer(({ headers }, response) => {
    response.writeHead(headers.authorization === expected ? 200 : 401).end("[]");
  });
  const address = await addressOf(t, server);

  assert.equal(`${(await fetchFrom(`http://ops:hunter2%2F%40@${address}/`)).bytes}`, "[]");
  await assert.rejects(fetchFrom(`http://ops:hunter2@${address}/`), {
    message: /^(?!.*hunter2).*401.*user and password/,
  });
  await assert.rejects(fetchFrom(`https://${address}/`), /does not speak TLS/);
});

test("a server whose certificate is not trusted is sent nothing", async (t) => {
  let requests = 0;
  const identity = makeIdentity(scratchFolder(t), "discovery", "IP:127.0.0.1");
  const server = createTlsServer(identity, (_, response) => response.end(`${++requests}`));
  const url = `https://ops:hunter2@${await addressOf(t, server)}/`;

  await assert.rejects(fetchFrom(url), /NODE_EXTRA_CA_CERTS/);
  assert.equal(requests, 0);
});

test("a URL is shown without its password and query, wherever it has an @", () => {
  for (const [written, shown] of [
    ["https://ops:hunter2@host/sd?key=hunter2", "https://host/sd"],
    ["https://ops:hunter@2/x@host/sd", "https://host/sd"],
    ["https://host/sd?mail=a@b&key=hunter2", "https://host/sd"],
    ["https://ops:hunter2@host/sd?mail=a@b&key=hunter2", "https://host/sd"],
    ["https://ops:hunter?2@host/sd", "https://"],
  ]) {
    assert.equal(shownUrl(written), shown);
  }
});
