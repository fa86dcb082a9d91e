import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const require = createRequire(import.meta.url);

/** A path inside the installed package, whether this runs from source or from the build. */
export function packagePath(...parts: string[]): string {
  return join(dirname(require.resolve("#package")), ...parts);
}

/** The built entry point of a thread or helper process in `workers/`. */
export function workerPath(name: string): string {
  return packagePath("dist", "workers", `${name}.js`);
}

export function packageVersion(): string {
  return (require("#package") as { version: string }).version;
}
