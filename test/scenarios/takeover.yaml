# A new controller carries on from the stored state.
name: a new engine runs no finished init container again
upstream: RS3 RS4
spec:
  initContainers:
    - { name: one }
    - { name: two }
    - { name: three }
  containers:
    - { name: main }
behaviour:
  one: { exitsAfter: 2 }
  two: { exitsAfter: 2 }
  three: { exitsAfter: 2 }
timeline:
  - { at: 20, restartEngine: { downFor: 5 } }
runFor: 60
expect:
  never: [7s.. action, 7s.. * starts]
  status:
    6s..: { status: Running, restarts: 0 }
---
name: a new engine carries on in the middle of the init containers
upstream: RS5
spec:
  initContainers:
    - { name: one }
    - { name: two }
    - { name: three }
  containers:
    - { name: main }
behaviour:
  one: { exitsAfter: 2 }
  two: { exitsAfter: 2 }
  three: { exitsAfter: 2 }
timeline:
  - { at: 5, restartEngine: {} }
runFor: 60
expect:
  inOrder: [6s main starts]
  count: { one starts: 1, two starts: 1, three starts: 1 }
---
name: a sidecar takes a new command just after the engine has restarted
upstream: RS6
spec:
  initContainers:
    - { name: s1, restartPolicy: Always }
  containers:
    - { name: main }
timeline:
  - { at: 10, restartEngine: {} }
  - { at: 11, update: { s1: { command: [v2] } } }
runFor: 60
expect:
  inOrder: [11s s1#2 starts v2]
  never: [main is signalled]
---
name: a new engine flips nothing, whatever probes the containers have
upstream: RS7 RS8
alsoAsSidecar: true
spec:
  containers:
    - { name: none }
    - { name: startup, startupProbe: { tcpSocket: { port: 80 } } }
    - name: readiness
      readinessProbe: { tcpSocket: { port: 80 }, successThreshold: 3, periodSeconds: 1 }
    - name: both
      startupProbe: { tcpSocket: { port: 80 } }
      readinessProbe: { tcpSocket: { port: 80 } }
timeline:
  - { at: 13, restartEngine: { downFor: 5 } }
runFor: 60
expect:
  inOrder: [18s both readiness pass]
  never: [3s.. action, 3s.. * startup pass]
  status:
    3s..: { phase: Running, ready: true, restarts: 0 }
---
name: an exit while the engine was down is found by the next
spec:
  containers:
    - { name: app }
behaviour: { app: { runs: { 1: { exitsAfter: 12 } } } }
timeline:
  - { at: 10, restartEngine: { downFor: 5 } }
runFor: 60
expect:
  inOrder: [15s app#2 starts]
---
name: streaks and back-off survive the engine
spec:
  containers:
    - { name: app, livenessProbe: { tcpSocket: { port: 80 } } }
behaviour: { app: { liveness: fail } }
timeline:
  - { at: 15, restartEngine: { downFor: 2 } }
  - { at: 40, restartEngine: { downFor: 2 } }
runFor: 50
expect:
  inOrder: [17s action restart app#1, 37s event BackOff, 47s app#3 starts]
---
name: a preStop is not run twice, and the grace does not begin again
spec:
  containers:
    - { name: app, lifecycle: { preStop: { exec: { command: [hook] } } } }
behaviour: { app: { preStop: { takes: 4 }, stopsAfter: forever } }
timeline:
  - { at: 10, delete: {} }
  - { at: 12, restartEngine: { downFor: 5 } }
runFor: 60
expect:
  inOrder: [17s app is signalled, 40s app is killed]
  count: { app preStop begins: 1 }
---
name: a published restart is not published again
runtime: external
spec:
  containers:
    - { name: app, livenessProbe: { tcpSocket: { port: 80 }, failureThreshold: 1 } }
behaviour: { app: { liveness: fail } }
timeline:
  - { at: 5, restartEngine: { downFor: 5 } }
runFor: 60
expect:
  count: { action restart: 1 }
  status:
    1s..: { containers: { app: { pending: restart } } }
---
name: a deleted pod whose grace ran out while the engine was down goes, and frees its name
runtime: external
spec:
  containers:
    - { name: app }
timeline:
  - { at: 10, delete: {} }
  - { at: 12, restartEngine: { downFor: 40 } }
  - { at: 55, report: { type: started, container: app } }
runFor: 60
expect:
  count: { pod is gone: 1 }
  never: [refused]
