import { serveParent } from "../src/processes/helper/serve.ts";

serveParent();
