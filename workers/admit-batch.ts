/** The thread of `BatchAdmitter`. */
export { admitBatch as default } from "../src/api/apply/admit-batch.ts";
