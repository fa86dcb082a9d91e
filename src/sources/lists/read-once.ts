import type { Problem } from "../../spec/admission.ts";
import type { SecretAccess } from "../../spec/secret-access.ts";
import type { Target, TargetList } from "../../spec/targets/model.ts";
import { SourceReader, targetsIn } from "./reader.ts";

export interface ListAsRead {
  readonly list: TargetList;
  readonly targets: readonly Target[];
  readonly problems: readonly Problem[];
}

/** The lists as they are now, for the commands that do not stay to follow them. */
export async function readListsOnce(
  lists: readonly TargetList[],
  access: SecretAccess,
): Promise<ListAsRead[]> {
  const reader = new SourceReader(access);

  async function read(list: TargetList): Promise<ListAsRead> {
    const reading = await reader.read(list, {}, new AbortController().signal);
    const targets: Target[] = [];
    for await (const slice of targetsIn(reading.type === "targets" ? reading.slices : [])) {
      for (const [, target] of slice) targets.push(target);
    }
    return { list, targets, problems: reading.type === "unchanged" ? [] : reading.problems };
  }

  try {
    return await Promise.all(lists.map(read));
  } finally {
    await reader.close();
  }
}
