export { VirtualClock } from "../../src/simulation/world/virtual-clock.ts";
