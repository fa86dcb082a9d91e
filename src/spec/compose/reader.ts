/** Reads the services of Compose files, and of the files that those include. */
import { realpathSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { type Fields, fieldsOf, isMapping, itemsOf, quote } from "../kubernetes/fields.ts";
import { MAX_NESTING } from "../limits.ts";
import type { Origin } from "../problems/list.ts";
import type { Spot } from "../problems/spot.ts";
import { ComposeFile } from "./compose-file.ts";
import { Inheritance, pathFrom } from "./inheritance.ts";
import type { Variables } from "./interpolate.ts";
import { type ComposeService, readService } from "./service.ts";
import { type Desk, isFile, Shelf } from "./shelf.ts";

export class ComposeReader {
  readonly #shelf: Shelf;
  readonly #envFiles: readonly string[];
  readonly #seen = new Set<string>();

  /** `envFiles` take the place of the `.env` beside each file. */
  constructor(desk: Desk, envFiles: readonly string[] = []) {
    this.#shelf = new Shelf(desk);
    this.#envFiles = envFiles;
  }

  read(document: Fields, origin: Origin): ComposeService[] {
    const path = origin.file ?? "";
    if (!this.#isNew(path) && isFile(path)) return [];
    const root = this.#shelf.spotIn(origin);
    const shell = new Map(Object.entries(process.env) as [string, string][]);
    const variables = this.#withEnvFiles(shell, this.#envFiles, dirname(path), root);

    const file = new ComposeFile(path, document, root, variables);
    const project = projectOf(file);
    variables.set("COMPOSE_PROJECT_NAME", project);
    const services = this.#servicesOf(file, project, 0);
    warnOfUnseenChecks(services, file);
    return services;
  }

  #servicesOf(file: ComposeFile, project: string, depth: number): ComposeService[] {
    const { document, root } = file;
    if (document.services != null && !isMapping(document.services)) {
      root.at("services").error("invalid-field", 'must be a mapping; write "name:" with no "- "');
    }
    const inheritance = new Inheritance(this.#shelf, file);
    const services = Object.entries(file.services).map(([name, written]) => {
      const spot = root.at("services", name);
      if (written !== null && !isMapping(written)) {
        spot.error("invalid-field", "must be a mapping of fields; check the indentation");
      }
      return readService({ project, name, spot }, inheritance.serviceOf(name));
    });
    const included = itemsOf(document.include).flatMap((entry, index) =>
      this.#included(file, entry, root.at("include", index)).flatMap((other) =>
        depth < MAX_NESTING ? this.#servicesOf(other, project, depth + 1) : [],
      ),
    );
    file.warnOfOtherUnset();
    return [...services, ...included];
  }

  #included(file: ComposeFile, entry: unknown, spot: Spot): ComposeFile[] {
    const given = isMapping(entry) ? entry : { path: entry };
    const pathsIn = (key: string) => {
      const { value, isIncomplete } = file.resolve(given[key], spot.at(key));
      const texts = [value].flat().filter((path) => typeof path === "string");
      return isIncomplete ? [] : texts.map((path) => pathFrom(file, path));
    };
    const paths = pathsIn("path");
    const folder = pathsIn("project_directory")[0] ?? dirname(paths[0] ?? file.path);
    const variables = this.#withEnvFiles(file.variables, pathsIn("env_file"), folder, spot);
    return paths
      .filter((path) => this.#isNew(path))
      .flatMap((path) => this.#shelf.composeFile(path, variables, spot) ?? []);
  }

  /** A later file wins over an earlier one, and `preferred` over all. */
  #withEnvFiles(preferred: Variables, named: readonly string[], folder: string, spot: Spot) {
    const paths = named.length > 0 ? named : [`${folder}/.env`.replace(/^\.\//, "")].filter(isFile);
    const variables = new Map(preferred);
    for (const path of paths) {
      for (const [name, { value }] of this.#shelf.assignments(path, variables, spot) ?? []) {
        if (!preferred.has(name)) variables.set(name, String(value));
      }
    }
    return variables;
  }

  #isNew(path: string): boolean {
    const sizeBefore = this.#seen.size;
    this.#seen.add(isFile(path) && !path.startsWith("/dev/") ? realpathSync.native(path) : path);
    return this.#seen.size > sizeBefore;
  }
}

function projectOf(file: ComposeFile): string {
  const written = file.resolve(file.document.name, file.root.at("name")).value;
  const name =
    file.variables.get("COMPOSE_PROJECT_NAME") ||
    (typeof written === "string" && written) ||
    basename(dirname(resolve(file.path)));
  return name.toLowerCase().replace(/[^a-z\d_-]/g, "") || "default";
}

/** Where something relies on a check that is not in the files, it can only be the image's. */
function warnOfUnseenChecks(services: readonly ComposeService[], file: ComposeFile): void {
  const awaited = new Map<string, string>();
  for (const [name, service] of Object.entries(file.services)) {
    for (const [other, terms] of Object.entries(fieldsOf(fieldsOf(service).depends_on))) {
      if (fieldsOf(terms).condition === "service_healthy") awaited.set(other, name);
    }
  }
  for (const { name, spot, healthcheck, isEnabled, fields } of services) {
    if (typeof healthcheck === "object" || fields.isPartial) continue;
    const waiter = awaited.get(name);
    const hasProbeLabels = [...fields.labels.keys()].some((label) =>
      /\.(?:live|read|start)/.test(label),
    );
    if (waiter === undefined && (!isEnabled || hasProbeLabels)) continue;

    const need = waiter ? `${quote(waiter)} waits for it to be healthy` : "it is to be healed";
    if (healthcheck === "disabled") {
      const message = `is disabled, though ${need}; give it a test`;
      spot.at("healthcheck").warn("disabled-healthcheck", message);
    } else {
      const message = `has no healthcheck here, though ${need}; add one, unless its image has a HEALTHCHECK`;
      spot.warn("image-healthcheck", message);
    }
  }
}
