/** Finds the address at which a container's port can be reached from where we run. Pure. */
import { BlockList, isIPv6 } from "node:net";
import type { NetworkTarget } from "../../../probes/job.ts";
import { addressesOf, type Inspection } from "../daemon/objects.ts";

const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|::1)$/;
const ANY_ADDRESS = ["", "0.0.0.0", "::"];

/** Where we run, as seen from the daemon. */
export interface Vantage {
  /** The container whose network we are on, if it is one of this daemon's. */
  readonly home: Inspection | undefined;
  /** Absent if the daemon is reached through a socket file. */
  readonly daemonHost: string | undefined;
  /** Our own addresses, such as `172.18.0.5/16`. */
  readonly subnets: readonly string[];
  /** The daemon seems local, and runs in a virtual machine or at the far end of a tunnel. */
  readonly isElsewhere: boolean;
}

/** If `published`, the port is known to be the container's, but not the whole host. */
export type Route =
  | { readonly host: string; readonly port: number; readonly published: boolean }
  | { readonly problem: string };

/** A target that names a host of its own is taken at its word. */
export function routeOf(
  networkOwner: Inspection | undefined,
  { host, port }: NetworkTarget,
  vantage: Vantage,
): Route {
  if (host !== "") return { host, port, published: true };
  return networkOwner ? routeTo(networkOwner, port, vantage) : { problem: "the container is gone" };
}

/** An address on another machine's private network may well be some other container's here. */
export function routeTo(seen: Inspection, port: number, vantage: Vantage): Route {
  const { home, daemonHost, subnets } = vantage;
  const isRemote = !home && daemonHost !== undefined && !LOOPBACK.test(daemonHost);
  const isElsewhere = isRemote || (!home && vantage.isElsewhere);
  const isOnHost = home ? home.HostConfig.NetworkMode === "host" : !isRemote;

  if (seen.HostConfig.NetworkMode === "host") {
    if (isOnHost && !isElsewhere) return { host: "127.0.0.1", port, published: false };
    return unreachable("it is on the host's network", "run fleetprobe on that network too");
  }
  const addresses = addressesOf(seen);
  if (addresses.length === 0) return unreachable("it has no network address", "give it a network");

  const near = isElsewhere ? undefined : addresses.find((address) => isWithin(subnets, address));
  if (near) return { host: near, port, published: false };

  for (const { HostIp, HostPort } of seen.NetworkSettings.Ports[`${port}/tcp`] ?? []) {
    const host = ANY_ADDRESS.includes(HostIp) ? (daemonHost ?? "127.0.0.1") : HostIp;
    const isUsable = isOnHost || (isRemote && !LOOPBACK.test(host));
    if (isUsable) return { host, port: Number(HostPort), published: true };
  }
  const networks = Object.keys(seen.NetworkSettings.Networks).join(" or ");
  return home
    ? unreachable("they share no network", `connect fleetprobe to ${networks}`)
    : unreachable("its network is not on this machine", `publish port ${port}`);
}

export function unreachable(why: string, fix: string): { problem: string } {
  return { problem: `fleetprobe cannot reach the container: ${why}; ${fix}, or use an exec probe` };
}

function isWithin(subnets: readonly string[], address: string): boolean {
  const familyOf = (ip: string) => (isIPv6(ip) ? "ipv6" : "ipv4");
  const list = new BlockList();
  for (const [base = "", bits] of subnets.map((subnet) => subnet.split("/"))) {
    list.addSubnet(base, Number(bits), familyOf(base));
  }
  return list.check(address, familyOf(address));
}
