import { UserError } from "../../support/errors.ts";
import { quote } from "../kubernetes/fields.ts";
import { probesOf } from "../kubernetes/pod.ts";
import { MAX_PODS } from "../limits.ts";
import type { Labels } from "../model.ts";
import { networkActionOf } from "../model.ts";
import { formatAddress, parseAddress } from "./address.ts";
import type { Target, TargetTemplate } from "./model.ts";
import { podNameAt, podNameOf } from "./names.ts";

/** A target as its source writes it. */
export interface Entry {
  readonly address: string;
  readonly name?: string;
  readonly port?: number;
  readonly labels?: Labels;
}

/** The targets of one list, each once. */
export class TargetSet {
  readonly #template: TargetTemplate;
  readonly #targets = new Map<string, Target>();

  constructor(template: TargetTemplate) {
    this.#template = template;
  }

  /** Throws `UserError`. A target that is listed twice counts once. */
  add({ address, name: writtenName, port: ownPort, labels }: Entry): void {
    const { name: list, openProbes, defaultPort } = this.#template;
    const parsed = parseAddress(address.trim());
    if (ownPort !== undefined && (parsed.port ?? ownPort) !== ownPort) {
      throw new UserError(`the address has port ${parsed.port}, and ${ownPort} is given; drop one`);
    }
    const endpoint = ownPort === undefined ? parsed : { ...parsed, port: ownPort };
    const name = writtenName?.trim() ? podNameOf(writtenName) : podNameAt(list, endpoint);

    const port = endpoint.port ?? defaultPort;
    if (port === undefined && openProbes.length > 0) {
      const fix = "write HOST:PORT, set the list's defaultPort, or give every probe a port";
      throw new UserError(`${quote(endpoint.host)} has no port; ${fix}`);
    }
    this.#keep({ name, ...endpoint, port, labels });
  }

  toArray(): Target[] {
    return [...this.#targets.values()];
  }

  /** Says so if targets have ports that nothing uses, since their pods would be probed alike. */
  portWarning(): string | undefined {
    const probes = probesOf(this.#template.pod.spec);
    if (this.#template.openProbes.length > 0 || probes.some(({ exec }) => exec)) return undefined;

    const probed = probes.map((probe) => networkActionOf(probe)?.port);
    const unused = this.toArray().find(({ port }) => port && !probed.includes(port));
    if (!unused || probes.length === 0) return undefined;
    return `target ${unused.name} has port ${unused.port}, which no probe uses; a probe goes to its target's port only if it leaves out its own`;
  }

  #keep(target: Target): void {
    const first = this.#targets.get(target.name);
    if (first && formatAddress(first) !== formatAddress(target)) {
      const fix = "give each address a name of its own";
      throw new UserError(`${quote(target.name)} already names another address; ${fix}`);
    }
    if (first) return;
    if (this.#targets.size === MAX_PODS) {
      throw new UserError(`a list is limited to ${MAX_PODS} targets; split it`);
    }
    this.#targets.set(target.name, target);
  }
}
