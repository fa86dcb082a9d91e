// Fails every connection of a probe thread as a machine does that has run out of local ports.
import { Socket } from "node:net";
import { isMainThread } from "node:worker_threads";

if (!isMainThread) {
  Socket.prototype.connect = function () {
    const error = Object.assign(new Error("connect EADDRNOTAVAIL"), { code: "EADDRNOTAVAIL" });
    process.nextTick(() => this.emit("error", error));
    return this;
  };
}
