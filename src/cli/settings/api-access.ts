/** What the settings say of how the API is protected. */

import type { TlsFiles } from "../../api/tls.ts";
import { findToken, resolveToken } from "../../api/token.ts";
import { UserError } from "../../support/errors.ts";
import type { Settings } from "./table.ts";

export function tlsFilesOf(settings: Settings): TlsFiles | undefined {
  const { "tls-cert-file": certFile, "tls-key-file": keyFile } = settings;
  if (certFile !== undefined && keyFile !== undefined) return { certFile, keyFile };
  if ((certFile ?? keyFile) === undefined) return undefined;
  throw new UserError("--tls-cert-file and --tls-key-file must be given together");
}

/** For a server, which generates the token if its file is missing. */
export async function servedReadOnlyToken(
  settings: Settings,
  fullToken: string,
): Promise<string | undefined> {
  const sources = readOnlySources(settings);
  const token = sources && (await resolveToken(sources)).token;
  if (token !== fullToken) return token;
  throw new UserError("the read-only token is the same as the full one; choose another");
}

export async function findReadOnlyToken(settings: Settings): Promise<string | undefined> {
  const sources = readOnlySources(settings);
  return sources && (await findToken(sources)).token;
}

/** There is no read-only token unless a setting asks for one. */
function readOnlySources({ "read-token": token, "read-token-file": tokenFile }: Settings) {
  return token || tokenFile ? { token, tokenFile } : undefined;
}
