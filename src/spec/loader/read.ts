import { resolve } from "node:path";
import type { Admission } from "../admission.ts";
import type { ParsedDocument } from "../files/document.ts";
import { FileFinder, type ManifestFile, tooLarge } from "../files/find.ts";
import { copyOf, refuseIfCutShort } from "../files/half-saved.ts";
import { parseDocuments } from "../files/parse.ts";
import { decodeText } from "../files/text.ts";
import { Intake } from "../intake.ts";
import { KINDS } from "../kubernetes/objects.ts";
import { MAX_FILE_BYTES } from "../limits.ts";
import { isUrl } from "../targets/address.ts";
import { matchesAny, patternsOf } from "../targets/source-files.ts";
import { type LoadRequest, STDIN_PATHS } from "./protocol.ts";

/** Reads and validates everything that the paths name, blocking this thread meanwhile. */
export function readManifests(request: LoadRequest): Admission {
  let pass = readAll(request, []);
  // Only the manifests can tell which files of their folder are a list's targets.
  const sources = patternsOf(pass.intake.lists);
  if (pass.names.some((name) => matchesAny(sources, name))) pass = readAll(request, sources);
  return { ...pass.intake.finish(), ...(request.reloading && { copies: pass.copies }) };
}

interface Pass {
  readonly intake: Intake;
  /** Of the files that were read, or could not be. */
  readonly names: string[];
  readonly copies: Record<string, string>;
}

function readAll({ paths, context, stdin, reloading }: LoadRequest, besides: string[]): Pass {
  const intake = new Intake(context, reloading?.nameSeed);
  const pass: Pass = { intake, names: [], copies: {} };
  const finder = new FileFinder();
  let unreadStdin = stdin ? [stdinFile(stdin)] : [];

  function textOf({ name, read }: ManifestFile): string {
    pass.names.push(name);
    const text = decodeText(read());
    if (!reloading) return text;
    refuseIfCutShort(text, reloading.copies[resolve(name)], "item");
    pass.copies[resolve(name)] = copyOf(text);
    return text;
  }

  for (const path of paths) {
    if (isUrl(path)) {
      intake.addUrl(path);
      continue;
    }
    try {
      let files: Iterable<ManifestFile> = finder.find(path);
      if (STDIN_PATHS.includes(path)) [files, unreadStdin] = [unreadStdin, []];

      let isEmpty = true;
      for (const file of files) {
        isEmpty = false;
        if (!matchesAny(besides, file.name)) addFile(file, () => textOf(file), intake);
        if (intake.isFull) return pass;
      }
      if (isEmpty) intake.warn("no-files", "adds no new .yaml, .yml or .json file", path);
    } catch (error) {
      intake.refuse("past-limit", error, path);
    }
  }
  return pass;
}

function stdinFile(bytes: Uint8Array): ManifestFile {
  const read = () => {
    if (bytes.length > MAX_FILE_BYTES) throw tooLarge();
    return bytes;
  };
  return { name: "<stdin>", directory: process.cwd(), read };
}

function addFile({ name, directory }: ManifestFile, text: () => string, intake: Intake): void {
  let documents: ParsedDocument[];
  try {
    documents = parseDocuments(text(), name);
  } catch (error) {
    intake.refuse("unreadable", error, name);
    return;
  }

  const countBefore = intake.count;
  for (const { value, lineOf } of documents) {
    intake.addDocument(value, { file: name, directory, lineOf });
    if (intake.isFull) return;
  }
  if (intake.count === countBefore) {
    intake.warn("no-pods", `has no pod to run; the kinds read are ${KINDS.join(", ")}`, name);
  }
}
