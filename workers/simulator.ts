import { serveHarness } from "../src/loadtest/simulator/serve.ts";

serveHarness();
