import type { Admission } from "../admission.ts";
import type { ParsedDocument } from "../files/document.ts";
import { FileFinder, type ManifestFile, tooLarge } from "../files/find.ts";
import { parseDocuments } from "../files/parse.ts";
import { decodeText } from "../files/text.ts";
import { Intake } from "../intake.ts";
import { KINDS } from "../kubernetes/objects.ts";
import { MAX_FILE_BYTES } from "../limits.ts";
import { type LoadRequest, STDIN_PATHS } from "./protocol.ts";

/** Reads and validates everything that the paths name, blocking this thread meanwhile. */
export function readManifests({ paths, context, stdin }: LoadRequest): Admission {
  const intake = new Intake(context);
  const finder = new FileFinder();
  let unreadStdin = stdin ? [stdinFile(stdin)] : [];

  for (const path of paths) {
    try {
      let files: Iterable<ManifestFile> = finder.find(path);
      if (STDIN_PATHS.includes(path)) [files, unreadStdin] = [unreadStdin, []];

      let isEmpty = true;
      for (const file of files) {
        isEmpty = false;
        addFile(file, intake);
        if (intake.isFull) return intake.finish();
      }
      if (isEmpty) intake.warn("no-files", "adds no new .yaml, .yml or .json file", path);
    } catch (error) {
      intake.refuse("past-limit", error, path);
    }
  }
  return intake.finish();
}

function stdinFile(bytes: Uint8Array): ManifestFile {
  const read = () => {
    if (bytes.length > MAX_FILE_BYTES) throw tooLarge();
    return bytes;
  };
  return { name: "<stdin>", directory: process.cwd(), read };
}

function addFile({ name, directory, read }: ManifestFile, intake: Intake): void {
  let documents: ParsedDocument[];
  try {
    documents = parseDocuments(decodeText(read()), name);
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
