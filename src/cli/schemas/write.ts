/** What `npm run schemas` runs. */
import { writeFileSync } from "node:fs";
import { packagePath } from "../../support/package.ts";
import { schemaFiles } from "./schemas.ts";

for (const [name, text] of Object.entries(schemaFiles())) {
  writeFileSync(packagePath("config", "schemas", name), text);
}
