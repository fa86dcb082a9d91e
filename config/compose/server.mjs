// One container of the demo fleet: a web server on port 8080, and a switch on port 8081.
//
//   node server.mjs [--hang-once-after SECONDS]
//
// `POST /exit` on the switch ends the process, and Docker's restart policy starts the container
// again. That stands in for a real runtime's API, so the subscriber needs no Docker socket.
import { randomUUID } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { parseArgs } from "node:util";

/** It outlives a restart of the container, but not its removal. */
const HAS_HUNG = "/tmp/has-hung";

const { values } = parseArgs({ options: { "hang-once-after": { type: "string" } } });
const instanceId = randomUUID();
let hung = false;

function hang() {
  console.log("hanging");
  writeFileSync(HAS_HUNG, "");
  hung = true;
}

createServer((_request, response) => {
  if (!hung) response.end("ok\n");
}).listen(8080);

createServer(({ method, url }, response) => {
  const exits = method === "POST" && url === "/exit";
  response.end(instanceId, () => exits && process.exit(0));
}).listen(8081);

process.on("SIGTERM", () => process.exit(0));
console.log("started");

const hangAfterSeconds = values["hang-once-after"];
if (hangAfterSeconds && !existsSync(HAS_HUNG)) setTimeout(hang, hangAfterSeconds * 1000);
