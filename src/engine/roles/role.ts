import type { Registry } from "prom-client";
import type { Router } from "../../cluster/errands/router.ts";
import type { Link } from "../../cluster/link.ts";
import type { SharedPauses } from "../../cluster/shared-pauses.ts";
import type { RedisReader } from "../../store/redis/reader.ts";
import type { RedisEngineOptions } from "../engine.ts";

/** What the roles of one process share. */
export interface RoleContext {
  readonly options: RedisEngineOptions;
  readonly link: Link;
  readonly router: Router;
  readonly reader: RedisReader;
  readonly pauses: SharedPauses;
  readonly registry: Registry;
}

export interface Role {
  stop(): Promise<void>;
}
