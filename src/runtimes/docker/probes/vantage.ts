import { hostname, networkInterfaces } from "node:os";
import type { Watch } from "../containers/watch.ts";
import type { Endpoint } from "../daemon/endpoint.ts";
import type { Vantage } from "./route.ts";

/** Where we run just now. */
export function vantageOf({ home, hostName = hostname() }: Watch, endpoint: Endpoint): Vantage {
  const interfaces = Object.values(networkInterfaces()).flat();
  return {
    home,
    daemonHost: endpoint.host,
    subnets: interfaces.flatMap((each) => each?.cidr ?? []),
    isElsewhere: process.platform !== "linux" || hostName !== hostname(),
  };
}
