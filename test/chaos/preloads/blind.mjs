// Sends every connection of a probe thread to the port in CHAOS_WALL_PORT. The main thread still
// reaches Redis, so the worker looks well and sees every target fail.
import { Socket } from "node:net";
import { isMainThread } from "node:worker_threads";

if (!isMainThread) {
  const { connect } = Socket.prototype;
  const wall = { host: "127.0.0.1", port: Number(process.env.CHAOS_WALL_PORT) };
  Socket.prototype.connect = function (_options, ...rest) {
    return connect.call(this, wall, ...rest);
  };
}
