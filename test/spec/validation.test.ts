import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { admitDocument } from "../../src/spec/admit.ts";
import { formatProblem } from "../../src/spec/problems/format.ts";
import { EXTERNAL, podWith, TCP } from "./manifests.ts";

const liveness = (probe: object) => podWith({ livenessProbe: probe });
const http = (fields: object) => liveness({ httpGet: { port: 80, ...fields } });
const header = (name: string, value: string) => http({ httpHeaders: [{ name, value }] });
const metadata = (fields: object) => ({ ...podWith(), metadata: { name: "web", ...fields } });
const rule = { action: "Restart", exitCodes: { operator: "In", values: [1] } };
const rules = (list: object[]) => podWith({ restartPolicy: "Never", restartPolicyRules: list });
const port = { name: "web", containerPort: 80 };

/** Each has exactly one error, which the pattern matches. */
const INVALID: [object, RegExp][] = [
  [liveness({ ...TCP, periodSeconds: -1 }), /periodSeconds: must be a whole number from 0/],
  [liveness({ ...TCP, timeoutSeconds: 0.5 }), /timeoutSeconds: must be a whole number/],
  [liveness({ ...TCP, timeoutSeconds: "5" }), /timeoutSeconds: .*remove the quotes/],
  [
    liveness({ ...TCP, timeoutSeconds: "{{ .Values.t }}" }),
    /timeoutSeconds: .*render the template/,
  ],
  [liveness({ tcpSocket: { port: "$PORT" } }), /port: .*fill in the placeholder/],
  [liveness({ ...TCP, timeoutSeconds: "5s" }), /timeoutSeconds: .*no unit/],
  [liveness({ ...TCP, successThreshold: 2 }), /successThreshold: must be 1/],
  [podWith({ startupProbe: { ...TCP, successThreshold: 2 } }), /must be 1 for a startup/],
  [liveness({ ...TCP, terminationGracePeriodSeconds: 0 }), /PeriodSeconds: .* from 1/],
  [podWith({ readinessProbe: { ...TCP, terminationGracePeriodSeconds: 5 } }), /not allowed/],
  [liveness({}), /livenessProbe: has no handler/],
  [liveness({ ...TCP, grpc: { port: 1 } }), /has tcpSocket and grpc/],
  [liveness({ exec: { command: [] } }), /command: is empty/],
  [liveness({ exec: { command: "true" } }), /command: must be a list/],
  [liveness({ exec: { command: ["a\0"] } }), /command\[0\]: has a NUL/],
  [liveness({ grpc: { port: "web" } }), /grpc.port: must be a whole number/],
  [liveness({ tcpSocket: {} }), /port: is required/],
  [http({ scheme: "https" }), /scheme: must be one of HTTP, HTTPS$/],
  [http({ port: 0 }), /port: .* 1 to 65535/],
  [http({ port: 65536 }), /port: .* 1 to 65535/],
  [http({ port: "8080" }), /port: .*without quotes/],
  [http({ port: "a--b" }), /not a valid port name/],
  [http({ port: "a".repeat(16) }), /not a valid port name/],
  [header("X_Y", "1"), /not a valid header name/],
  [header("X", "a\r\nb"), /value: has a line break/],
  [podWith({ lifecycle: { preStop: {} } }), /preStop: has no handler/],
  [podWith({ lifecycle: { preStop: { sleep: { seconds: 31 } } } }), /grace of 30 s/],
  [podWith({}, { initContainers: [{ name: "i", livenessProbe: TCP }] }), /make this a sidecar/],
  [podWith({}, { ephemeralContainers: [{ name: "e", lifecycle: {} }] }), /on an ephemeral/],
  [podWith({}, { initContainers: [{ name: "app" }] }), /another container is named "app"/],
  [podWith({ name: "App" }), /not a valid container name/],
  [podWith({ ports: [port, port] }), /another port is named/],
  [podWith({ env: [{ name: "A", value: 1 }] }), /value: .*put it in quotes/],
  [podWith({ env: [{ name: "A=1" }] }), /name: .*without "="/],
  [podWith({}, { containers: [] }), /at least one container/],
  [podWith({}, { activeDeadlineSeconds: 0 }), /from 1 to 2147483647/],
  [podWith({}, { readinessGates: [{ conditionType: "a b" }] }), /not a valid condition type/],
  [podWith({ restartPolicyRules: [rule] }), /need a restartPolicy/],
  [rules(Array(21).fill(rule)), /at most 20/],
  [rules([{ action: "Restart" }]), /exitCodes: is required/],
  [metadata({ name: "Web" }), /metadata.name: "Web" is not a valid name/],
  [metadata({ name: "web\n" }), /not a valid name/],
  [metadata({ name: null }), /metadata.name: is required/],
  [metadata({ namespace: "a.b" }), /not a valid namespace/],
  [metadata({ labels: { "a/b/c": "x" } }), /labels\[a\/b\/c\]: .*not a valid label key/],
  [metadata({ labels: { a: "x y" } }), /not a valid label value/],
  [metadata({ annotations: { "fleetprobe/runtime": "vm" } }), /one of external, process/],
  [{ ...podWith(), status: { podIP: "web" } }, /podIP: must be an IP/],
  [{ ...podWith(), kind: "pod" }, /must be written "Pod"/],
  [{ ...podWith(), kind: undefined }, /kind: is required/],
  [{ ...podWith(), spec: null }, /spec: is required/],
];

for (const [document, expected] of INVALID) {
  test(`refuses: ${expected.source}`, () => {
    const { pods, problems } = admitDocument(document, EXTERNAL);
    assert.deepEqual(pods, []);
    assert.equal(problems.length, 1, problems.map(formatProblem).join("\n"));
    assert.match(problems.map(formatProblem).join(), expected);
  });
}

test("absent, null, zero and empty fields take the defaults, and other fields stay", () => {
  const blank = { periodSeconds: 0, timeoutSeconds: null, httpGet: { port: 80, scheme: "" } };
  const document = podWith({ env: null, resources: { limits: {} }, livenessProbe: blank });
  const before = structuredClone(document);

  assert.deepEqual(admitDocument(document, EXTERNAL).pods[0]?.spec, {
    containers: [
      {
        name: "app",
        image: "app",
        resources: { limits: {} },
        livenessProbe: {
          httpGet: { port: 80, path: "/", scheme: "HTTP" },
          initialDelaySeconds: 0,
          timeoutSeconds: 1,
          periodSeconds: 10,
          successThreshold: 1,
          failureThreshold: 3,
        },
      },
    ],
    restartPolicy: "Always",
    terminationGracePeriodSeconds: 30,
  });
  assert.deepEqual(document, before);
});

test("accepts what lies just inside the rules", () => {
  const sidecar = { name: "proxy", restartPolicy: "Always", startupProbe: TCP };
  const container = {
    readinessProbe: { ...TCP, successThreshold: 2, timeoutSeconds: 20, periodSeconds: 1 },
    lifecycle: { preStop: { sleep: { seconds: 0 } } },
  };
  const spec = { initContainers: [sidecar], terminationGracePeriodSeconds: 0 };
  const { pods, problems } = admitDocument(podWith(container, spec), EXTERNAL);
  assert.deepEqual(problems, []);
  assert.equal(pods[0]?.spec.terminationGracePeriodSeconds, 0);
});

test("one error does not hide another, and no message shows a secret", () => {
  const httpGet = { port: 80, httpHeaders: [{ name: "Authorization", value: "hunter2\n" }] };
  const container = { env: "hunter2", livenessProbe: { ...TCP, httpGet } };
  const { problems } = admitDocument(podWith(container, {}, "Web"), EXTERNAL);
  assert.equal(problems.length, 4);
  assert.doesNotMatch(JSON.stringify(problems), /hunter2/);
});

test("any value in any field gives a pod or an error, never an exception", () => {
  const places: ((value: unknown) => unknown)[] = [
    (value) => ({ ...podWith(), metadata: value }),
    (value) => ({ ...podWith(), status: { podIP: value } }),
    ...["name", "labels", "annotations", "ownerReferences"].map(
      (key) => (value: unknown) => metadata({ [key]: value }),
    ),
    ...["containers", "initContainers"].map(
      (key) => (value: unknown) => podWith({}, { [key]: value }),
    ),
    ...["env", "ports", "command", "lifecycle", "livenessProbe"].map(
      (key) => (value: unknown) => podWith({ [key]: value }),
    ),
  ];
  fc.assert(
    fc.property(fc.constantFrom(...places), fc.jsonValue(), (place, value) => {
      const { pods, problems } = admitDocument(place(value), EXTERNAL);
      assert.equal(pods.length, problems.some(({ severity }) => severity === "error") ? 0 : 1);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
