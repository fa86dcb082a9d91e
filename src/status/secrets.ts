/** Keeps the secrets that a container's spec holds out of what is said about it. */
import { type ContainerSpec, PROBE_KINDS, probeOf } from "../spec/model.ts";

const SECRET_NAME = /pass|pwd|secret|token|key|credential|auth|cookie|signature|dsn/i;

/** A shorter value would match all over a text by chance. */
const MIN_SECRET_CHARS = 4;

/** A value this long is hidden whatever it is called. */
const LONG_VALUE_CHARS = 16;

export const HIDDEN = "[hidden]";
const URL_USER = /(?<=:\/\/)[^\s/]+(?=@)/g;
const TIMED_OUT_COMMAND = /command timed out: ".*?(?:" timed out( after [\d.]+s)$|$)/s;
const FLAG_AND_VALUE = /(?<![\w-])(--?[\w-]{3,64}(?:=|\s+(?!-))|\w{1,64}=)["']?([^\s"']+)/g;
const CUT_OFF = /(?:…|\.\.\.)$/;

type Named = readonly [name: string, value: string];

/** For a probe's output, which goes on to events, actions and webhooks. */
export function withoutNamedSecrets(text: string, container: ContainerSpec): string {
  return text === "" ? text : hideAll(text, secretsOf(container, isNamedSecret));
}

/** An incident outlives its pod and is pasted into chats, so what only may be a secret goes too. */
export function secretHider(container: ContainerSpec): (text: string) => string {
  const mayBeSecret = (named: Named) => isNamedSecret(named) || named[1].length >= LONG_VALUE_CHARS;
  const secrets = secretsOf(container, mayBeSecret);
  return (text) => hideAll(text.replace(TIMED_OUT_COMMAND, "command timed out$1"), secrets);
}

function hideAll(text: string, secrets: readonly string[]): string {
  return secrets.reduce(hide, text.replace(URL_USER, HIDDEN));
}

function hide(text: string, secret: string): string {
  const hidden = text.replaceAll(secret, HIDDEN);
  if (!CUT_OFF.test(hidden)) return hidden;

  // Output is cut at a fixed length, which may be in the middle of a secret.
  const kept = hidden.replace(CUT_OFF, "");
  for (let chars = Math.min(secret.length, kept.length); chars >= MIN_SECRET_CHARS; chars--) {
    if (kept.endsWith(secret.slice(0, chars))) return `${kept.slice(0, -chars)}${HIDDEN}…`;
  }
  return hidden;
}

/** Longest first, since one may be part of another. */
function secretsOf(container: ContainerSpec, isSecret: (value: Named) => boolean): string[] {
  const probes = PROBE_KINDS.flatMap((kind) => probeOf(container, kind) ?? []);
  const requests = probes.flatMap(({ httpGet }) => httpGet ?? []);
  const headers = requests.flatMap(({ httpHeaders = [] }) => httpHeaders);
  const commands = [
    [...(container.command ?? []), ...(container.args ?? [])],
    ...probes.map(({ exec }) => exec?.command ?? []),
  ];

  const values: Named[] = [
    ...(container.env ?? []).map(({ name, value = "" }) => [name, value] as const),
    // Of "Bearer abc", a server would repeat only the last word.
    ...headers.map(({ name, value = "" }) => [name, value.split(" ").at(-1) ?? ""] as const),
    ...requests.flatMap(({ path }) => queryOf(path)),
  ];
  return [
    ...values.filter(isSecret),
    // A long argument is mostly a path, which the output is no use without.
    ...commands.flatMap(flagsOf).filter(isNamedSecret),
  ]
    .map(([, value]) => value)
    .sort((left, right) => right.length - left.length);
}

function isNamedSecret([name, value]: Named): boolean {
  return value.length >= MIN_SECRET_CHARS && SECRET_NAME.test(name);
}

function queryOf(path: string): Named[] {
  return [...path.matchAll(/[?&]([^=&?]*)=([^&]*)/g)].map(([, name = "", value = ""]) => [
    name,
    value,
  ]);
}

function flagsOf(command: readonly string[]): Named[] {
  const matches = [...command.join(" ").matchAll(FLAG_AND_VALUE)];
  return matches.map(([, name = "", value = ""]) => [name, value]);
}
