/** The thread of `BodyJudge`. */
export { runBodyTask as default } from "../src/probes/http/body-task.ts";
