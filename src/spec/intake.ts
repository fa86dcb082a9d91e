import { UserError } from "../support/errors.ts";
import type { Admission, AdmissionContext } from "./admission.ts";
import { ParseError, type Path } from "./files/document.ts";
import type { Reporter } from "./kubernetes/fields.ts";
import { readObjects } from "./kubernetes/objects.ts";
import { MAX_ERRORS, MAX_PODS } from "./limits.ts";
import { type PodDefinition, type PodRef, podKey } from "./model.ts";
import { formatPath, type Origin, ProblemList } from "./problem-list.ts";

export interface Source extends Origin {
  readonly directory?: string;
  /** For objects that name none. */
  readonly namespace?: string;
}

interface Definition {
  readonly origin: Origin;
  readonly path: Path;
}

/** Gathers the pods and problems of any number of documents into one admission. */
export class Intake {
  readonly #context: AdmissionContext;
  readonly #problems = new ProblemList();
  readonly #pods: PodDefinition[] = [];
  readonly #definitions = new Map<string, Definition>();

  constructor(context: AdmissionContext) {
    this.#context = context;
  }

  /** Grows with every pod and error, so it tells whether a file held anything. */
  get count(): number {
    return this.#definitions.size + this.#problems.errorCount;
  }

  /** A limit was passed, so there is no use in reading on. */
  get isFull(): boolean {
    return this.#definitions.size > MAX_PODS || this.#problems.errorCount > MAX_ERRORS;
  }

  addDocument(document: unknown, source: Source): void {
    const report: Reporter = {
      error: (rule, path, message) => {
        if (this.#problems.errorCount >= MAX_ERRORS) {
          throw new UserError(`stopped after ${MAX_ERRORS} errors; fix those first`);
        }
        this.#problems.add({ severity: "error", rule, message }, source, path);
      },
      warn: (rule, path, message) =>
        this.#problems.add({ severity: "warning", rule, message }, source, path),
    };
    const { directory, namespace = "default" } = source;
    const setting = { context: this.#context, namespace, directory };

    try {
      readObjects(document, setting, report, ({ refs, pods }, path) => {
        this.#claim(refs, { origin: source, path }, report);
        this.#pods.push(...pods);
      });
    } catch (error) {
      this.refuse("past-limit", error, source.file);
    }
  }

  /** Records a `UserError` as a problem of the whole file. Any other error is a bug, and rethrown. */
  refuse(rule: string, error: unknown, file: string | undefined): void {
    if (!(error instanceof UserError)) throw error;
    const lineOf = () => (error instanceof ParseError ? error.line : undefined);
    this.#problems.add({ severity: "error", rule, message: error.message }, { file, lineOf });
  }

  warn(rule: string, message: string, file: string): void {
    this.#problems.add({ severity: "warning", rule, message }, { file });
  }

  finish(): Admission {
    const pods = this.#problems.errorCount > 0 ? [] : this.#pods;
    return { pods, problems: this.#problems.toArray() };
  }

  #claim(refs: readonly PodRef[], definition: Definition, report: Reporter): void {
    for (const key of refs.map(podKey)) {
      const first = this.#definitions.get(key);
      if (first) {
        const message = `pod ${key} is already defined at ${describe(first)}; rename or remove one`;
        report.error("duplicate-pod", [...definition.path, "metadata", "name"], message);
        return;
      }
      this.#definitions.set(key, definition);
      if (this.#definitions.size > MAX_PODS) {
        throw new UserError(`at most ${MAX_PODS} pods are loaded at once; split the fleet`);
      }
    }
  }
}

function describe({ origin, path }: Definition): string {
  if (origin.file === undefined) return formatPath(path);
  return `${origin.file}:${origin.lineOf?.([...path, "metadata", "name"])}`;
}
