/** What ordinary programs need. Anything else in our environment may be a secret. */
const INHERITED = ["PATH", "HOME", "USER", "LOGNAME", "HOSTNAME", "LANG", "LC_ALL", "TZ", "TMPDIR"];

const DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** All that the helper and its commands get of our own environment. */
export function minimalEnvironment(): Record<string, string> {
  const env: Record<string, string> = { PATH: DEFAULT_PATH };
  for (const name of INHERITED) {
    const value = process.env[name];
    if (value) env[name] = value;
  }
  return env;
}
