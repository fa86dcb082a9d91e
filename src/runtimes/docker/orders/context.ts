import type { RuntimeHost } from "../../adopted.ts";
import type { Watch } from "../containers/watch.ts";
import type { DockerClient } from "../daemon/client.ts";
import type { ContainerProber } from "../probes/prober.ts";

/** The parts of the runtime that carrying out an order takes. */
export interface OrderContext {
  readonly client: DockerClient;
  readonly watch: Watch;
  readonly prober: ContainerProber;
  readonly host: RuntimeHost;
  readonly closing: AbortSignal;
}
