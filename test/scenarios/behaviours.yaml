# The five behaviours that fleetprobe exists for.
name: behaviour-1-a-failed-startup-probe-restarts-the-container-and-ends-in-CrashLoopBackOff
alsoAsSidecar: true
spec:
  containers: [{ name: app, startupProbe: { tcpSocket: { port: 80 }, periodSeconds: 1 } }]
behaviour: { app: { startup: fail } }
runFor: 20
expect:
  inOrder:
    [
      2s action restart app#1 StartupFailed,
      2s app#1 is signalled,
      2s app#2 starts,
      4s event BackOff app#2,
      14s app#3 starts,
    ]
  never: [action ready app]
  status:
    { 5s..13s: { containers: { app: { state: CrashLoopBackOff, started: false, restarts: 1 } } } }
---
name: behaviour-1-startup-begins-as-unknown-not-as-failed
spec:
  containers:
    - {
        name: app,
        startupProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 20, failureThreshold: 1 },
      }
runFor: 30
expect:
  never: [action restart, event Unhealthy]
  status:
    0s..19s: { containers: { app: { state: running, started: false } } }
    20s: { ready: true }
---
name: behaviour-1-holds-for-an-adopted-container
runtime: external
subscriber: true
spec:
  containers: [{ name: app, startupProbe: { tcpSocket: { port: 80 }, periodSeconds: 1 } }]
behaviour: { app: { startup: fail } }
runFor: 15
expect:
  inOrder: [2s action restart app#1 StartupFailed, 14s action restart app#2 StartupFailed]
  status: { 5s..13s: { status: CrashLoopBackOff, restarts: 1 } }
---
name: behaviour-2-a-startup-probe-that-has-passed-waits-for-the-next-instance
alsoAsSidecar: true
spec:
  containers:
    [
      {
        name: app,
        startupProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 },
      },
    ]
behaviour: { app: { startup: { 0: pass, 1: fail }, exitsAfter: 40 } }
timeline:
  - { at: 10, restartEngine: {} }
  - { at: 20, update: { app: { startupProbe: { tcpSocket: { port: 81 }, failureThreshold: 1 } } } }
runFor: 60
expect:
  count: { app#1 startup: 1, 40s app#2 startup pass: 1, app startup: 2 }
---
name: behaviour-3-readiness-goes-on-after-a-delete
alsoAsSidecar: true
spec:
  containers:
    [
      {
        name: app,
        readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 },
      },
    ]
behaviour: { app: { stopsAfter: 20, onceSignalled: { readiness: { 2.5: fail } } } }
timeline: [{ at: 10, delete: {} }]
runFor: 40
expect:
  inOrder:
    [
      10s app is signalled,
      13s action unready app ReadinessFailed,
      29s app readiness fail,
      30s app exits,
    ]
  status: { 10s..12s: { status: Terminating, containers: { app: { ready: true } } } }
---
name: behaviour-3-readiness-goes-on-after-an-eviction
alsoAsSidecar: true
spec:
  containers:
    [
      {
        name: app,
        readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 },
      },
    ]
behaviour: { app: { stopsAfter: 20, onceSignalled: { readiness: { 2.5: fail } } } }
timeline: [{ at: 10, evict: {} }]
runFor: 40
expect:
  inOrder: [10s event Evicted, 13s action unready app ReadinessFailed, 30s app exits]
  status: { 10s..29s: { status: Terminating } }
---
name: behaviour-3-readiness-goes-on-after-the-deadline
alsoAsSidecar: true
spec:
  activeDeadlineSeconds: 10
  containers:
    [
      {
        name: app,
        readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 },
      },
    ]
behaviour: { app: { stopsAfter: 20, onceSignalled: { readiness: { 2.5: fail } } } }
runFor: 40
expect:
  inOrder: [10s event DeadlineExceeded, 13s action unready app ReadinessFailed, 30s app exits]
  status: { 10s..29s: { status: Terminating } }
---
name: behaviour-3-holds-for-an-adopted-container
runtime: external
subscriber: true
spec:
  containers:
    [
      {
        name: app,
        readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 },
      },
    ]
behaviour: { app: { stopsAfter: 20, onceSignalled: { readiness: { 2.5: fail } } } }
timeline: [{ at: 10, evict: {} }]
runFor: 40
expect:
  inOrder: [10s action stop app Evicted, 13s action unready app ReadinessFailed, 30s app exits]
---
name: behaviour-4-every-failure-says-where-it-stands-and-what-came-of-it
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 2 }
      readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 2 }
behaviour: { app: { runs: { 1: { liveness: { 10: fail }, readiness: { 3: fail, 5: pass } } } } }
runFor: 20
expect:
  inOrder:
    - "3s event Unhealthy app#1 [readiness 1/2 below-threshold] Readiness probe failed (1/2, below threshold): broken; no action taken"
    - "4s event Unhealthy app#1 [readiness 2/2 unready] Readiness probe failed (2/2, threshold reached): broken; the container is unready"
    - 5s event ProbeRecovered app#1 Readiness probe passes after failing
    - "10s event Unhealthy app#1 [liveness 1/3 below-threshold] Liveness probe failed (1/3, below threshold): broken"
    - "12s event Unhealthy app#1 [liveness 2/3 below-threshold] Liveness probe failed (2/3, below threshold): broken"
    - "14s event Unhealthy app#1 [liveness 3/3 restart] Liveness probe failed (3/3, threshold reached): broken; the container will be restarted"
    - 14s event Killing app#1 Container app failed liveness probe, will be restarted
---
name: behaviour-4-a-failure-that-stops-the-container-says-so
spec:
  restartPolicy: Never
  containers: [{ name: app, livenessProbe: { tcpSocket: { port: 80 }, failureThreshold: 1 } }]
behaviour: { app: { liveness: fail, stopCode: 143 } }
runFor: 20
expect:
  inOrder:
    [
      "event Unhealthy app [liveness 1/1 stop] * the container will be stopped",
      action stop app LivenessFailed,
    ]
  status: { 1s..: { phase: Failed, status: Error } }
---
name: behaviour-5-liveness-and-startup-stop-before-preStop-runs
alsoAsSidecar: true
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
      lifecycle: { preStop: { exec: { command: [drain] } } }
    - name: slow
      startupProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 12 }
      lifecycle: { preStop: { exec: { command: [drain] } } }
behaviour:
  app: { liveness: { 10: fail }, preStop: { takes: 15 } }
  slow: { startup: fail, preStop: { takes: 15 } }
timeline: [{ at: 10, delete: {} }]
runFor: 40
expect:
  inOrder: [9s app liveness, 10s app preStop begins, 25s pod is gone]
  count: { slow startup: 10 }
  never: [10s.. app liveness, 10s.. slow startup, action restart]
---
name: behaviour-5-a-liveness-run-in-flight-when-termination-begins-counts-for-nothing
spec:
  containers:
    [
      {
        name: app,
        livenessProbe: { tcpSocket: { port: 80 }, timeoutSeconds: 5, failureThreshold: 1 },
      },
    ]
behaviour: { app: { liveness: hang, stopsAfter: 20 } }
timeline: [{ at: 2, evict: {} }]
runFor: 30
expect:
  inOrder: [0s app liveness hang, 22s app exits 0]
  never: [event Unhealthy, action restart]
