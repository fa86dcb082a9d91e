import { z } from "zod";
import { formOf } from "../../spec/kubernetes/written-as.ts";

export type JsonSchema = z.core.JSONSchema.BaseSchema;

/** What a validator takes, in draft 7, which every editor knows. Rules that span fields are lost. */
export function jsonSchemaOf(validator: z.ZodType): JsonSchema {
  const { $schema: _, ...schema } = z.toJSONSchema(validator, {
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      const form = formOf(zodSchema);
      if (form) Object.assign(jsonSchema, jsonSchemaOf(form));
      // An object whose other keys go to a custom check is strict, with a message of its own.
      const { def } = zodSchema._zod;
      if (def.type === "object" && def.catchall?._zod.def.type === "custom") {
        jsonSchema.additionalProperties = false;
      }
      // zod leaves out the default of whatever is transformed, as a number in quotes is.
      if (def.type === "default" && def.innerType instanceof z.ZodPreprocess) {
        jsonSchema.default = def.defaultValue;
      }
    },
  });
  return schema;
}

/** The schema of a field, or of a list's items where the step is "[]". */
export function partOf(schema: JsonSchema, ...path: string[]): JsonSchema {
  return path.reduce((parent, step) => {
    const part = step === "[]" ? parent.items : parent.properties?.[step];
    if (typeof part === "object" && !Array.isArray(part)) return part;
    throw new Error(`the schema has no ${path.join(".")}`);
  }, schema);
}
