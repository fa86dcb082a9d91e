import { podKey } from "../spec/model.ts";
import type { PodSummary } from "../status/types.ts";
import type { ScopeRule } from "./policy.ts";

/** Pods that may share a fate. Observed pods have scopes of their own, so they hold up no others. */
export interface Scope {
  readonly id: string;
  /** For messages, such as `group default/web` or `node vm-17`. */
  readonly name: string;
  /** Only a group has a budget. */
  readonly isGroup: boolean;
  /** How many of its pods have a probe that could restart them. */
  size: number;
}

export interface TroubledPod {
  readonly key: string;
  readonly summary: PodSummary;
  readonly scopes: readonly Scope[];
}

interface Member {
  readonly containers: number;
  readonly scopes: readonly Scope[];
}

const NO_SCOPES: readonly Scope[] = [];

/** What the guard knows of the fleet, kept up from the pods' summaries. */
export class Census {
  readonly #rules: readonly ScopeRule[];
  readonly #members = new Map<string, Member>();
  readonly #scopes = new Map<string, Scope>();
  readonly #troubled = new Map<string, TroubledPod>();
  #containers = 0;

  constructor(rules: readonly ScopeRule[]) {
    this.#rules = rules;
  }

  get containers(): number {
    return this.#containers;
  }

  get troubled(): ReadonlyMap<string, TroubledPod> {
    return this.#troubled;
  }

  /** The pod is there, and its restarts are still the guard's business. */
  isInScope(key: string, scopeId: string): boolean {
    return this.#members.get(key)?.scopes.some(({ id }) => id === scopeId) ?? false;
  }

  put(summary: PodSummary): void {
    const key = podKey(summary);
    this.remove(key);

    const scopes = summary.guarded ? this.#join(summary) : NO_SCOPES;
    this.#members.set(key, { containers: summary.containers, scopes });
    this.#containers += summary.containers;
    if (summary.troubles) this.#troubled.set(key, { key, summary, scopes });
  }

  remove(key: string): void {
    const member = this.#members.get(key);
    if (!member) return;
    this.#members.delete(key);
    this.#troubled.delete(key);
    this.#containers -= member.containers;
    for (const scope of member.scopes) {
      if (--scope.size === 0) this.#scopes.delete(scope.id);
    }
  }

  #join(summary: PodSummary): readonly Scope[] {
    const scopes: Scope[] = [];
    const join = (name: string, isGroup: boolean) => {
      const id = summary.observed ? `observed ${name}` : name;
      const scope = this.#scopes.get(id) ?? { id, name, isGroup, size: 0 };
      this.#scopes.set(id, scope);
      scope.size++;
      scopes.push(scope);
    };

    if (summary.group !== undefined) join(`group ${summary.group}`, true);
    for (const rule of this.#rules) {
      const name = scopeName(rule, summary);
      if (name !== undefined) join(name, false);
    }
    return scopes.length > 0 ? scopes : NO_SCOPES;
  }
}

function scopeName(rule: ScopeRule, summary: PodSummary): string | undefined {
  if (rule.by !== "label") return summary[rule.by] && `${rule.by} ${summary[rule.by]}`;
  const { labels = {} } = summary;
  return Object.hasOwn(labels, rule.label)
    ? `label ${rule.label}=${labels[rule.label]}`
    : undefined;
}
