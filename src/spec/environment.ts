import { resolve } from "node:path";
import type { ContainerSpec } from "./model.ts";

export type Environment = Readonly<Record<string, string>>;

/** Expands `$(VAR)` as Kubernetes does: unknown names stay as written, and `$$` is one `$`. */
export function expandVariables(text: string, env: Environment): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (written, name: string | undefined) => {
    if (name === undefined) return "$";
    return (Object.hasOwn(env, name) ? env[name] : undefined) ?? written;
  });
}

/** The container's own variables. Each may refer to those before it; a `valueFrom` is empty. */
export function environmentOf(container: ContainerSpec): Environment {
  const env: Record<string, string> = {};
  for (const { name, value } of container.env ?? []) env[name] = expandVariables(value ?? "", env);
  return env;
}

/** Where the container's commands run: its `workingDir`, taken from the manifest's folder. */
export function workingDirectoryOf(
  container: ContainerSpec,
  manifestDirectory: string | undefined,
): string | undefined {
  if (!container.workingDir) return manifestDirectory;
  if (manifestDirectory === undefined) return container.workingDir;
  return resolve(manifestDirectory, container.workingDir);
}
