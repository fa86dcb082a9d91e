import { orUnavailable } from "../store/redis/replies.ts";
import { runScript } from "../store/redis/scripts.ts";
import type { Turn, Turns } from "../store/turns.ts";
import { UnavailableError } from "../support/errors.ts";
import type { Link } from "./link.ts";

/** A list stands still for this long after its follower has crashed. Its pods are probed meanwhile. */
const TURN_TTL_MS = 6000;
const KEEP_EVERY_MS = TURN_TTL_MS / 3;

type Reply = [rank: string, holder: string, term: string];

export function sharedTurns(link: Link): Turns {
  return { join: (list) => joinTurn(link, link.keys.targetList(list)) };
}

function joinTurn({ redis, membership }: Link, key: string): Turn {
  let rank = "";
  let last: { readonly term: string | undefined } | undefined;

  async function call(rankOrLeave: string): Promise<Reply> {
    const args = [membership.id, rankOrLeave, TURN_TTL_MS];
    return (await orUnavailable(runScript(redis, "turn", [key], args))) as Reply;
  }

  async function term(): Promise<string | undefined> {
    last = undefined;
    const [ownRank, holder, id] = await call(rank);
    rank = ownRank;
    // Until every pod is stored again, a list would seem to have lost some.
    if (!membership.view?.restored) throw new UnavailableError("the shards are being taken up");
    last = { term: holder === membership.id ? id : undefined };
    return last.term;
  }

  // Fetching and parsing a source may take longer than a turn lasts.
  const keeping = setInterval(() => term().catch(() => {}), KEEP_EVERY_MS).unref();

  return {
    term,
    lastTerm: async () => (last ? last.term : term()),
    async leave() {
      clearInterval(keeping);
      const [, holder] = await call("leave");
      return holder !== "";
    },
  };
}
