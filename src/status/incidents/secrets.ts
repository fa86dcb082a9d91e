/** An incident outlives its pod and is pasted into chats, so what its spec may hide stays out. */
import { type ContainerSpec, PROBE_KINDS, probeOf } from "../../spec/model.ts";

const SECRET_NAME = /pass|pwd|secret|token|key|credential|auth|cookie|signature|dsn/i;

/** A shorter value would match all over a text by chance. */
const MIN_SECRET_CHARS = 4;

/** A value this long is hidden whatever it is called. */
const LONG_VALUE_CHARS = 16;

const HIDDEN = "[hidden]";
const URL_USER = /(?<=:\/\/)[^\s/]+(?=@)/g;
const TIMED_OUT_COMMAND = /command timed out: ".*?(?:" timed out( after [\d.]+s)$|$)/s;
const FLAG_AND_VALUE = /(?<![\w-])(--?[\w-]{3,64}(?:=|\s+(?!-))|\w{1,64}=)["']?([^\s"']+)/g;
const CUT_OFF = /(?:…|\.\.\.)$/;

type Named = readonly [name: string, value: string];

/** Gives a function that takes the container's secrets out of what a probe or a process said. */
export function secretHider(container: ContainerSpec): (text: string) => string {
  const secrets = secretsOf(container).sort((left, right) => right.length - left.length);
  return (text) => {
    if (text === "") return text;
    const general = text
      .replace(TIMED_OUT_COMMAND, "command timed out$1")
      .replace(URL_USER, HIDDEN);
    return secrets.reduce(hide, general);
  };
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

function secretsOf(container: ContainerSpec): string[] {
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
    ...values.filter((named) => isNamedSecret(named) || named[1].length >= LONG_VALUE_CHARS),
    // A long argument is mostly a path, which the output is no use without.
    ...commands.flatMap(flagsOf).filter(isNamedSecret),
  ].map(([, value]) => value);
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
