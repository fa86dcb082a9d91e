/** How many inputs the reducer takes a second. */
import { admit, reduce } from "../../dist/src/reducer/reduce.js";
import { DEFAULT_RULES } from "../../dist/src/reducer/rules.js";

const PODS = 10_000;
const MEASURE_MS = 1500;

const livenessProbe = { tcpSocket: { port: 80 }, successThreshold: 1, failureThreshold: 3 };
const spec = {
  containers: [{ name: "app", livenessProbe }],
  restartPolicy: "Always",
  terminationGracePeriodSeconds: 30,
};

/** Each gives the outcome of the probes of one round. */
const WORKLOADS = {
  "a pass that changes nothing": () => "success",
  "a result that changes the state": (round: number) => (round % 2 ? "success" : "failure"),
};

export function benchReducer() {
  const rates = Object.entries(WORKLOADS).map(([name, outcomeOf]) => [
    name,
    { "inputs a second": inputsPerSecond(outcomeOf) },
  ]);
  return Object.fromEntries(rates);
}

function inputsPerSecond(outcomeOf: (round: number) => string): number {
  const pods = Array.from({ length: PODS }, (_, index) => {
    const definition = { namespace: "default", name: `pod-${index}`, runtime: "external", spec };
    return admit(definition, `uid-${index}`, 0, DEFAULT_RULES).pod;
  });

  const beganMs = performance.now();
  let round = 0;
  for (; performance.now() - beganMs < MEASURE_MS; round++) {
    const outcome = outcomeOf(round);
    for (const [index, pod] of pods.entries()) {
      const input = {
        type: "probe",
        uid: pod.uid,
        container: "app",
        instance: 1,
        probe: "liveness",
        sentAtMs: round,
        outcome,
        message: "",
      };
      pods[index] = reduce(pod, input, round, DEFAULT_RULES).pod;
    }
  }
  return Math.round((round * PODS * 1000) / (performance.now() - beganMs));
}
