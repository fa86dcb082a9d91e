/** Follows `extends` and `label_file`, and lays an override file over the one that it is for. */
import { basename, dirname, isAbsolute, join, normalize } from "node:path";
import { type Fields, fieldsOf, isMapping, quote } from "../kubernetes/fields.ts";
import { MAX_NESTING } from "../limits.ts";
import type { Spot } from "../problems/spot.ts";
import type { ComposeFile } from "./compose-file.ts";
import { layOver, merge, NO_FIELDS, OUR_LABELS, type ServiceFields } from "./service-fields.ts";
import { isFile, type Shelf } from "./shelf.ts";

/** In Compose's order of preference. */
const MAIN_NAMES = ["compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"];

const PARTIAL: ServiceFields = { ...NO_FIELDS, isPartial: true };

/** A path that a file names, as seen from where fleetprobe runs. */
export function pathFrom(file: ComposeFile, written: string): string {
  return isAbsolute(written) ? written : join(dirname(file.path), written);
}

/** Resolves the services of one file, each once. */
export class Inheritance {
  readonly #shelf: Shelf;
  readonly #files = new Map<string, ComposeFile | undefined>();
  readonly #resolved = new Map<string, ServiceFields>();
  readonly #underWay = new Set<string>();
  readonly #file: ComposeFile;
  readonly #main: ComposeFile | undefined;

  constructor(shelf: Shelf, file: ComposeFile) {
    this.#shelf = shelf;
    this.#file = file;
    this.#files.set(normalize(file.path), file);
    this.#main = isOverride(file) ? this.#mainFileBeside(file) : undefined;
  }

  /** With what the main file beside it says of the service, if this file only overrides that. */
  serviceOf(name: string): ServiceFields {
    const [file, main] = [this.#file, this.#main];
    if (!main || !Object.hasOwn(main.services, name)) return this.#resolve(file, name);
    return this.#build(file, name, this.#resolve(main, name));
  }

  #mainFileBeside(file: ComposeFile): ComposeFile | undefined {
    const path = MAIN_NAMES.map((name) => pathFrom(file, name)).find(isFile);
    const main = path === undefined ? undefined : this.#open(path, file, file.root);
    return main === file ? undefined : main;
  }

  #open(path: string, from: ComposeFile, namedAt: Spot): ComposeFile | undefined {
    if (!this.#files.get(path)) {
      this.#files.set(path, this.#shelf.composeFile(path, from.variables, namedAt));
    }
    return this.#files.get(path);
  }

  #resolve(file: ComposeFile, name: string): ServiceFields {
    const key = JSON.stringify([file.path, name]);
    const known = this.#resolved.get(key);
    if (known) return known;
    if (this.#underWay.has(key) || this.#underWay.size >= MAX_NESTING) {
      const message = `leads back to this service, or through over ${MAX_NESTING} others; remove it`;
      file.root.at("services", name, "extends").error("invalid-field", message);
      return PARTIAL;
    }
    this.#underWay.add(key);
    const fields = this.#build(file, name, NO_FIELDS);
    this.#underWay.delete(key);
    this.#resolved.set(key, fields);
    return fields;
  }

  #build(file: ComposeFile, name: string, overridden: ServiceFields): ServiceFields {
    const service = fieldsOf(file.services[name]);
    const spot = file.root.at("services", name);
    const extended = service.extends
      ? this.#extended(file, service, spot.at("extends"))
      : NO_FIELDS;
    const fromFiles = this.#labelFiles(file, service, spot.at("label_file"));
    const base: ServiceFields = {
      healthcheck: merge(overridden.healthcheck, extended.healthcheck),
      labels: merge(merge(overridden.labels, extended.labels), fromFiles),
      single: merge(overridden.single, extended.single),
      isPartial: overridden.isPartial || extended.isPartial,
    };
    return layOver(base, service, spot, file);
  }

  #extended(file: ComposeFile, { extends: written }: Fields, spot: Spot): ServiceFields {
    const given = isMapping(written) ? written : { service: written };
    const name = file.resolve(given.service, spot.at("service"));
    const path = file.resolve(given.file, spot.at("file"));
    if (name.isIncomplete || path.isIncomplete) return PARTIAL;
    if (typeof name.value !== "string" || typeof (path.value ?? "") !== "string") {
      spot.error("invalid-field", "must be a service's name, or have `service` and `file`");
      return PARTIAL;
    }

    const other = path.value ? this.#open(pathFrom(file, `${path.value}`), file, path.spot) : file;
    if (!other) return PARTIAL;
    if (Object.hasOwn(other.services, name.value)) return this.#resolve(other, name.value);
    spot.error(
      "invalid-field",
      `${other.path} has no service ${quote(name.value)}; check the name`,
    );
    return PARTIAL;
  }

  *#labelFiles(file: ComposeFile, service: Fields, spot: Spot) {
    const { value, isIncomplete } = file.resolve(service.label_file, spot);
    for (const path of isIncomplete ? [] : [value].flat()) {
      if (typeof path !== "string") continue;
      const labels = this.#shelf.assignments(pathFrom(file, path), file.variables, spot) ?? [];
      yield* [...labels].filter(([name]) => OUR_LABELS.test(name));
    }
  }
}

/** Its name says so, or it has a service that could not be started from this file alone. */
function isOverride(file: ComposeFile): boolean {
  const canStart = (service: unknown) =>
    ["image", "build", "extends", "provider"].some((key) => key in fieldsOf(service));
  return /\.override\./.test(basename(file.path)) || !Object.values(file.services).every(canStart);
}
