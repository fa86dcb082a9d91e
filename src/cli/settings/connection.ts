/** The settings that say where a running engine is. */
import * as values from "./values.ts";

export const serverUrl: values.ValueKind<string> = {
  placeholder: "url",
  expected: "a URL such as http://10.2.7.9:9467, with no user, password or query",
  parse: (text) =>
    /^https?:\/\/[^\s@?#]+$/.test(text) && URL.canParse(text)
      ? text.replace(/\/+$/, "")
      : undefined,
};

export const DEFAULT_PORT = 9467;

export const CONNECTION_SETTINGS = {
  server: {
    kind: serverUrl,
    // A URL that is refused may be refused for its password.
    secret: true,
    help: `the API of a running engine (default: http://127.0.0.1:${DEFAULT_PORT}; without this flag, loadtest starts its own)`,
  },
  "ca-file": {
    kind: values.filePath,
    help: "PEM certificates to trust for an https:// server (default: Node's)",
  },
} as const;

/** The settings of every command that talks to a running engine. */
export const CONNECTING = ["server", "token", "token-file", "ca-file"] as const;
