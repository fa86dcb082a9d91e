import { z } from "zod";

const forms = new WeakMap<z.core.$ZodType, z.ZodType>();

/** Takes any value, for a transform that checks it by hand. JSON Schemas show it as `form`. */
export function writtenAs(form: z.ZodType): z.ZodUnknown {
  const schema = z.unknown();
  forms.set(schema, form);
  return schema;
}

export function formOf(schema: z.core.$ZodType): z.ZodType | undefined {
  return forms.get(schema);
}
