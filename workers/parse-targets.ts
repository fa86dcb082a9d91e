/** The thread of `SourceReader`. */
export { parseSource as default } from "../src/sources/lists/parse-task.ts";
