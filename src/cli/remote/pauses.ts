import type { PauseObject } from "../../status/pause-object.ts";
import { type EngineClient, OURS } from "./client.ts";

export const PAUSES_PATH = `${OURS}/pauses`;

export interface PauseAnswer extends PauseObject {
  readonly warnings?: readonly string[];
}

export async function listPauses(client: EngineClient): Promise<readonly PauseObject[]> {
  return (await client.get<{ items: PauseObject[] }>(PAUSES_PATH)).items;
}
