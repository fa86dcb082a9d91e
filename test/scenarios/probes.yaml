# Probes and their thresholds. What each handler makes of a real server is tested in test/probes.
name: readiness waits for its initial delay, and no longer
upstream: PR1
alsoAsSidecar: true
spec:
  containers:
    - { name: app, readinessProbe: { httpGet: { port: 80 }, initialDelaySeconds: 15 } }
runFor: 60
expect:
  inOrder: [15s action ready app]
  status:
    0s..14s: { ready: false }
    15s..: { ready: true, restarts: 0 }
---
name: a failing readiness probe keeps the pod unready and restarts nothing
upstream: PR2
alsoAsSidecar: true
spec:
  containers:
    - { name: app, readinessProbe: { exec: { command: [check] } } }
behaviour: { app: { readiness: fail } }
runFor: 60
expect:
  inOrder: [50s app readiness fail]
  status:
    0s..: { ready: false, status: Running, restarts: 0 }
---
name: a command that begins to fail restarts the container
upstream: PR3
alsoAsSidecar: true
spec:
  containers:
    - name: app
      livenessProbe:
        {
          exec: { command: [check] },
          initialDelaySeconds: 15,
          timeoutSeconds: 5,
          failureThreshold: 1,
        }
behaviour: { app: { liveness: { 10: fail } } }
runFor: 19
expect:
  inOrder: [15s action restart app#1 LivenessFailed, 15s app#2 starts]
  status:
    16s: { containers: { app: { restarts: 1 } } }
---
name: a command that keeps passing restarts nothing
upstream: PR4
alsoAsSidecar: true
spec:
  containers:
    - name: app
      livenessProbe:
        {
          exec: { command: [check] },
          initialDelaySeconds: 15,
          timeoutSeconds: 5,
          failureThreshold: 1,
        }
runFor: 240
expect:
  inOrder: [235s app liveness pass]
  status:
    0s..: { containers: { app: { state: running, restarts: 0 } } }
---
name: an endpoint that begins to fail, directly or behind a redirect, restarts the container
upstream: PR5 PR12
alsoAsSidecar: true
spec:
  containers:
    - name: app
      livenessProbe: { httpGet: { port: 80 }, initialDelaySeconds: 15, failureThreshold: 1 }
behaviour: { app: { liveness: { 10: fail } } }
runFor: 19
expect:
  inOrder: [15s action restart app#1 LivenessFailed, 15s app#2 starts]
  status:
    16s: { containers: { app: { restarts: 1 } } }
---
name: a port that keeps accepting restarts nothing
upstream: PR6
alsoAsSidecar: true
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 15, failureThreshold: 1 }
runFor: 240
expect:
  inOrder: [235s app liveness pass]
  status:
    0s..: { containers: { app: { state: running, restarts: 0 } } }
---
name: the restart count of a container that keeps failing only rises
upstream: PR7
alsoAsSidecar: true
spec:
  containers:
    - name: app
      livenessProbe: { httpGet: { port: 80 }, initialDelaySeconds: 5, failureThreshold: 1 }
behaviour: { app: { liveness: { 10: fail } } }
runFor: 240
expect:
  inOrder:
    - 15s app#2 starts
    - 40s app#3 starts
    - 75s app#4 starts
    - 130s app#5 starts
    - 225s app#6 starts
  status:
    15s..39s: { restarts: 1 }
    40s..74s: { restarts: 2 }
    226s: { restarts: 5 }
---
name: a healthy endpoint restarts nothing
upstream: PR8
alsoAsSidecar: true
spec:
  containers:
    - name: app
      livenessProbe:
        { httpGet: { port: 80 }, initialDelaySeconds: 15, timeoutSeconds: 5, failureThreshold: 5 }
runFor: 240
expect:
  inOrder: [235s app liveness pass]
  status:
    0s..: { containers: { app: { state: running, restarts: 0 } } }
---
name: a liveness command that outlasts its timeout restarts the container
upstream: PR9
alsoAsSidecar: true
spec:
  containers:
    - { name: app, livenessProbe: { exec: { command: [check] }, failureThreshold: 1 } }
behaviour: { app: { runs: { 1: { liveness: hang } } } }
runFor: 5
expect:
  inOrder: [1s action restart app#1 LivenessFailed, 1s app#2 starts]
  status:
    2s: { containers: { app: { restarts: 1 } } }
---
name: a readiness command that outlasts its timeout keeps the pod unready
upstream: PR10
alsoAsSidecar: true
spec:
  containers:
    - { name: app, readinessProbe: { exec: { command: [check] }, failureThreshold: 1 } }
behaviour: { app: { readiness: hang } }
runFor: 60
expect:
  inOrder: ["1s event Unhealthy app [readiness 1/1 unready] * timed out"]
  status:
    0s..: { ready: false }
---
name: a command that fails at once restarts the container at once
upstream: PR11
alsoAsSidecar: true
spec:
  containers:
    - { name: app, livenessProbe: { exec: { command: [check] }, failureThreshold: 1 } }
behaviour: { app: { runs: { 1: { liveness: fail } } } }
runFor: 4
expect:
  inOrder: [0s action restart app#1 LivenessFailed, 0s app#2 starts]
  status:
    1s: { containers: { app: { restarts: 1 } } }
---
name: a redirect to another host passes with a warning
upstream: PR13
alsoAsSidecar: true
spec:
  containers:
    - { name: app, livenessProbe: { httpGet: { port: 80 }, failureThreshold: 1 } }
behaviour: { app: { liveness: warn } }
runFor: 240
expect:
  inOrder:
    - "event ProbeWarning app Liveness probe warning: Probe terminated redirects, Response body: moved"
  status:
    0s..: { containers: { app: { state: running, restarts: 0 } } }
---
name: a failing startup probe restarts a container whose liveness would pass
upstream: PR14
alsoAsSidecar: true
spec:
  containers:
    - name: app
      startupProbe: { exec: { command: [check] }, initialDelaySeconds: 15 }
      livenessProbe: { exec: { command: [check] } }
behaviour: { app: { startup: fail } }
runFor: 39
expect:
  inOrder: [35s action restart app#1 StartupFailed, 35s app#2 starts]
  status:
    36s: { containers: { app: { restarts: 1 } } }
---
name: liveness is held back until startup has passed
upstream: PR15
alsoAsSidecar: true
spec:
  containers:
    - name: app
      startupProbe: { exec: { command: [check] }, failureThreshold: 60 }
      livenessProbe: { exec: { command: [check] }, failureThreshold: 1 }
behaviour: { app: { startup: fail, liveness: fail } }
runFor: 240
expect:
  inOrder: [230s app startup fail]
  never: [app liveness, action restart]
---
name: liveness begins as soon as startup has passed
upstream: PR16
alsoAsSidecar: true
spec:
  containers:
    - name: app
      startupProbe: { exec: { command: [check] }, failureThreshold: 60 }
      livenessProbe: { exec: { command: [check] }, failureThreshold: 1 }
behaviour: { app: { startup: { 0: fail, 10: pass }, liveness: fail } }
runFor: 14
expect:
  inOrder: [10s app startup pass, 10s action restart app#1 LivenessFailed, 10s app#2 starts]
  status:
    11s: { containers: { app: { restarts: 1 } } }
---
name: readiness follows startup without waiting for its period
upstream: PR17
alsoAsSidecar: true
spec:
  containers:
    - name: app
      startupProbe: { exec: { command: [check] }, periodSeconds: 5, failureThreshold: 120 }
      readinessProbe: { exec: { command: [check] }, periodSeconds: 30 }
behaviour: { app: { startup: { 0: fail, 32: pass } } }
runFor: 60
expect:
  inOrder: [35s app startup pass, 35s app readiness pass, 35s action ready app]
  never: [0s..34s app readiness]
---
name: a liveness probe's own grace replaces the pod's
upstream: PR18
alsoAsSidecar: true
spec:
  terminationGracePeriodSeconds: 500
  containers:
    - name: app
      livenessProbe:
        {
          httpGet: { port: 80 },
          initialDelaySeconds: 10,
          failureThreshold: 1,
          terminationGracePeriodSeconds: 5,
        }
behaviour: { app: { liveness: fail, stopsAfter: forever } }
runFor: 20
expect:
  inOrder: [10s action restart app * grace 5, 15s app#1 is killed, 15s app#2 starts]
---
name: a startup probe's own grace replaces the pod's
upstream: PR19
alsoAsSidecar: true
spec:
  terminationGracePeriodSeconds: 500
  containers:
    - name: app
      startupProbe:
        {
          exec: { command: [check] },
          initialDelaySeconds: 10,
          failureThreshold: 1,
          terminationGracePeriodSeconds: 5,
        }
      livenessProbe: { exec: { command: [check] } }
behaviour: { app: { startup: fail, stopsAfter: forever } }
runFor: 20
expect:
  inOrder: [10s action restart app * grace 5, 15s app#1 is killed, 15s app#2 starts]
---
name: a serving gRPC server restarts nothing
upstream: PR20
alsoAsSidecar: true
spec:
  containers:
    - name: app
      livenessProbe:
        { grpc: { port: 50051 }, initialDelaySeconds: 15, timeoutSeconds: 5, failureThreshold: 1 }
runFor: 240
expect:
  inOrder: [235s app liveness pass]
  status:
    0s..: { containers: { app: { state: running, restarts: 0 } } }
---
name: a gRPC port that nobody listens on restarts the container
upstream: PR21
alsoAsSidecar: true
spec:
  containers:
    - name: app
      livenessProbe:
        { grpc: { port: 50051 }, initialDelaySeconds: 60, timeoutSeconds: 5, failureThreshold: 1 }
behaviour: { app: { liveness: hang } }
runFor: 69
expect:
  inOrder: [65s action restart app#1 LivenessFailed, 65s app#2 starts]
  status:
    66s: { containers: { app: { restarts: 1 } } }
---
name: a deleted pod turns unready while it drains
upstream: PR22
alsoAsSidecar: true
spec:
  containers:
    - name: app
      readinessProbe: { exec: { command: [check] }, periodSeconds: 2, failureThreshold: 1 }
behaviour: { app: { stopsAfter: 30, onceSignalled: { readiness: fail } } }
timeline:
  - { at: 11, delete: {} }
runFor: 60
expect:
  inOrder: [12s action unready app ReadinessFailed]
  status:
    12s..40s: { gone: false, ready: false }
---
name: a deleted pod is not killed for failing liveness while it drains
upstream: PR23
alsoAsSidecar: true
spec:
  containers:
    - name: app
      readinessProbe: { exec: { command: [check] }, periodSeconds: 2, failureThreshold: 1 }
      livenessProbe: { exec: { command: [check] }, periodSeconds: 1, failureThreshold: 1 }
behaviour: { app: { stopsAfter: 20, onceSignalled: { readiness: fail, liveness: fail } } }
timeline:
  - { at: 11, delete: {} }
runFor: 80
expect:
  inOrder: [12s action unready app, 31s app exits 0]
  never: [event Killing * failed liveness probe, 11s.. app liveness]
---
name: a pass ends a streak, so scattered failures never add up
spec:
  containers:
    - { name: app, livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1 } }
behaviour: { app: { liveness: { 1: fail, 3: pass, 4: fail, 6: pass } } }
runFor: 20
expect:
  never: [action restart, action unready]
  count: { app liveness fail: 4 }
---
name: readiness needs its success threshold in a row
spec:
  containers:
    - name: app
      readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, successThreshold: 3 }
behaviour: { app: { readiness: { 2: fail, 3: pass } } }
runFor: 9
expect:
  status:
    0s..4s: { ready: false }
    5s..: { ready: true }
---
name: a streak ends with its instance
spec:
  containers:
    - { name: app, livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1 } }
behaviour: { app: { liveness: fail, runs: { 1: { exitsAfter: 1.5 } } } }
runFor: 5
expect:
  inOrder:
    - "1s event Unhealthy app#1 [liveness 2/3"
    - "1.5s event Unhealthy app#2 [liveness 1/3"
    - 3.5s action restart app#2
---
name: a slow failure of one instance is not held against the next
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, timeoutSeconds: 5, failureThreshold: 1 }
behaviour: { app: { runs: { 1: { liveness: hang, exitsAfter: 2 } } } }
runFor: 60
expect:
  inOrder: [app#1 liveness hang, 2s app#2 starts]
  never: [event Unhealthy, action restart app#2]
---
name: an unknown result is shown, is not retried, and neither adds to a streak nor ends it
spec:
  containers:
    - { name: app, livenessProbe: { tcpSocket: { port: 80 }, failureThreshold: 2 } }
behaviour: { app: { liveness: { 0: fail, 10: unknown, 30: lost, 50: fail } } }
runFor: 55
expect:
  inOrder: [10s event ProbeUnknown app * the resolver does not answer, 50s action restart app#1]
  count: { app#1 liveness: 6 }
---
name: unknown results flip nothing, even at a threshold of 1
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, failureThreshold: 1 }
      readinessProbe: { tcpSocket: { port: 80 }, failureThreshold: 1 }
behaviour: { app: { liveness: { 5: unknown }, readiness: { 5: lost } } }
runFor: 300
expect:
  inOrder: [290s app liveness unknown]
  status:
    1s..: { ready: true, restarts: 0 }
---
name: a repeated failure raises the count of one event
spec:
  containers:
    - name: app
      readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
behaviour: { app: { readiness: { 0: fail, 10: pass } } }
runFor: 20
expect:
  inOrder: ["0s event Unhealthy app [readiness 1/1 unready]", event Unhealthy * (x10)]
  never: [event Unhealthy * (x11)]
---
name: many different failures are combined, but not the one that reaches the threshold
spec:
  containers:
    - name: app
      startupProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 20 }
behaviour: { app: { runs: { 1: { startup: fail } } } }
runFor: 25
expect:
  inOrder:
    - "8s event Unhealthy app [startup 9/20 below-threshold] Startup"
    - "9s event Unhealthy app [startup 10/20 below-threshold] (combined from similar events): Startup"
    - "19s event Unhealthy app [startup 20/20 restart] Startup probe failed"
