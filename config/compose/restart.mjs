// Restarts a container of the demo fleet through its switch, and waits for the new instance.
//
//   node restart.mjs HOST
import { setTimeout as sleep } from "node:timers/promises";

const signal = AbortSignal.timeout(30_000);
const switchUrl = `http://${process.argv[2]}:8081`;

async function instanceId(path, method) {
  const response = await fetch(switchUrl + path, { method, signal });
  return response.text();
}

const old = await instanceId("/exit", "POST");
// Until the container is back, its name and its port do not answer.
while ((await instanceId("/", "GET").catch(() => old)) === old) await sleep(250, null, { signal });
