import { isIP } from "node:net";

const MAX_HOST_LENGTH = 253;
const HOST_LABEL = /^\w([\w-]{0,61}\w)?$/;

export const HOST_RULE = "must be an IP address or a host name, with no port or brackets";

export function isHost(host: string): boolean {
  if (host.length > MAX_HOST_LENGTH) return false;
  if (isIP(host) !== 0) return true;
  const labels = host.replace(/\.$/, "").split(".");
  // A name that ends in a number is a mistyped IP address, such as 10.0.0.256.
  return labels.every((label) => HOST_LABEL.test(label)) && !/^\d+$/.test(labels.at(-1) ?? "");
}
