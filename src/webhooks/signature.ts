/** The Standard Webhooks convention, so that its libraries can verify what is sent. */
import { createHmac } from "node:crypto";

const SECRET = /^whsec_(?<key>[A-Za-z0-9+/]+={0,2})$/;
const MIN_KEY_BYTES = 24;

export const SECRET_FORM: string =
  `"whsec_" and at least ${MIN_KEY_BYTES} bytes in base64; ` +
  "make one with: echo whsec_$(openssl rand -base64 32)";

export function signingKeyOf(secret: string): Buffer | undefined {
  const key = Buffer.from(SECRET.exec(secret)?.groups?.key ?? "", "base64");
  return key.length >= MIN_KEY_BYTES ? key : undefined;
}

/** Without a key there is no signature, but the id still lets a receiver drop repeats. */
export function standardHeaders(
  id: string,
  body: string,
  sentAtMs: number,
  key: Buffer | undefined,
): Record<string, string> {
  const timestamp = String(Math.floor(sentAtMs / 1000));
  const headers = { "webhook-id": id, "webhook-timestamp": timestamp };
  if (!key) return headers;

  const digest = createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
  return { ...headers, "webhook-signature": `v1,${digest}` };
}
