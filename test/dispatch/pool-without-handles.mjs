// Run under a low `ulimit -n`. Uses up its file handles, probes, kills the thread, and frees them.
import { closeSync, openSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ProbePool } from "../../dist/src/dispatch/pool/pool.js";

const port = Number(process.argv[2]);
const host = "127.0.0.1";
const http = { handler: "httpGet", host, port, path: "/" };

let failedStarts = 0;
const hoard = [];
const pool = new ProbePool({
  threads: 1,
  dnsServers: [process.argv[3]],
  onError(error) {
    if (error.message.includes("could not start")) failedStarts++;
    useUpHandles();
  },
});

function useUpHandles() {
  if (failedStarts >= 2) return;
  try {
    for (;;) hoard.push(openSync("/dev/null"));
  } catch (error) {
    if (error.code !== "EMFILE") throw error;
  }
}

function probe(target) {
  return new Promise((resolve) => {
    const jobs = [{ id: 1, timeoutMs: 10_000, target }];
    pool.run(jobs, 10_000, ([result]) => result && resolve(result.cause ?? result.outcome));
  });
}

await pool.ready();
useUpHandles();
const starved = [
  await probe(http),
  await probe({ ...http, host: "app.test." }),
  await probe({ handler: "tcpSocket", host, port }),
  await probe({ handler: "grpc", host, port, service: "" }),
];

await pool.threads[0].terminate();
while (failedStarts < 2) await sleep(10);
for (const handle of hoard) closeSync(handle);

console.log(JSON.stringify({ starved, recovered: await probe(http) }));
await pool.close();
