/** The words and shapes that describe a route. Which routes there are is read from the server. */
import type { z } from "zod";
import type { SchemaName } from "./schemas.ts";

export interface Parameter {
  readonly type: "string" | "integer" | "boolean";
  readonly description: string;
}

export interface Content {
  /** JSON, if left out. */
  readonly types?: readonly string[];
  /** A named schema, or the one that the route validates with. */
  readonly schema?: SchemaName | z.ZodType;
}

export interface Operation {
  readonly summary: string;
  readonly query?: Readonly<Record<string, Parameter>>;
  readonly body?: Content;
  readonly returns?: Content & { readonly code?: 201 };
  /** The kind of Kubernetes object that it acts on, which kubectl looks for. */
  readonly kind?: "Pod" | "Event";
}

/** By method and path, as in `GET /api/v1/namespaces/:namespace/pods`. */
export type Operations = Readonly<Record<string, Operation>>;

export const text = (description: string): Parameter => ({ type: "string", description });
export const count = (description: string): Parameter => ({ type: "integer", description });
export const flag = (description: string): Parameter => ({ type: "boolean", description });

export const DRY_RUN = { dryRun: text("`All` validates the request, and changes nothing.") };

export const PAGING = {
  limit: count("The size of a page."),
  continue: text("The `metadata.continue` of the page before."),
};

export const PLAIN_TEXT: Content = { types: ["text/plain"] };
