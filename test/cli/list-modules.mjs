// Preloaded, it writes the URL of every script that the main thread has loaded to a file, at exit.
import { writeFileSync } from "node:fs";
import { Session } from "node:inspector";
import { isMainThread } from "node:worker_threads";

function listModules() {
  const urls = [];
  const session = new Session();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
  session.post("Debugger.enable");
  session.disconnect();
  writeFileSync("modules.json", JSON.stringify(urls));
}

if (isMainThread) process.on("exit", listModules);
