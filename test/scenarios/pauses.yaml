# Pauses of restarts and of probing.
name: a pause holds the restart of a managed container, and a fresh failure follows the resume
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 7, failureThreshold: 1 }
behaviour: { app: { runs: { 1: { liveness: { 5: fail } } } } }
timeline:
  - { at: 1, pause: { reason: backup } }
  - { at: 30, resume: true }
runFor: 60
expect:
  inOrder:
    - 1s event Paused Pause p1 of restarts for everything (backup) is in force until it is lifted
    - "7s event Unhealthy app [liveness 1/1 paused] * paused by pause p1 (backup)"
    - 7s action unready
    - 28s app#1 liveness fail
    - 30s event Resumed
    - 30s app#1 liveness fail
    - 30s action restart app#1
  count: { action restart: 1 }
  status: { 7s..29s: { status: RestartPaused, ready: false } }
---
name: a pause holds the restart of an adopted container, and a fresh failure follows the resume
runtime: external
subscriber: true
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 7, failureThreshold: 1 }
behaviour: { app: { runs: { 1: { liveness: { 5: fail } } } } }
timeline:
  - { at: 1, pause: { reason: backup } }
  - { at: 30, resume: true }
runFor: 60
expect:
  inOrder:
    - 1s event Paused Pause p1 of restarts for everything (backup) is in force until it is lifted
    - "7s event Unhealthy app [liveness 1/1 paused] * paused by pause p1 (backup)"
    - 7s action unready
    - 28s app#1 liveness fail
    - 30s event Resumed
    - 30s app#1 liveness fail
    - 30s action restart app#1
  count: { action restart: 1 }
  status: { 7s..29s: { status: RestartPaused, ready: false } }
---
name: a container that recovers just before the resume is not restarted
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 7, failureThreshold: 1 }
behaviour: { app: { liveness: { 5: fail, 7.5: pass } } }
timeline:
  - { at: 1, pause: {} }
  - { at: 8, resume: true }
runFor: 30
expect:
  inOrder: [7s action unready, 8s action ready]
  never: [action restart]
---
name: a pause ends by itself
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
behaviour: { app: { runs: { 1: { liveness: { 5: fail } } } } }
timeline: [{ at: 1, pause: { lasts: 19 } }]
runFor: 30
expect:
  inOrder: [20s event PauseExpired, 20s action restart]
  count: { action restart: 1 }
---
name: a pause holds a restart that was already waiting for the guard
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
behaviour: { app: { runs: { 1: { liveness: { 5: fail } } } } }
timeline:
  - { at: 0, guard: hold }
  - { at: 10, pause: {} }
  - { at: 11, guard: permit }
runFor: 30
expect:
  never: [action restart]
  status: { 6s: { status: RestartHeld }, 10s..: { status: RestartPaused } }
---
name: a pause covers only what it names
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
    - name: other
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
behaviour:
  app: { liveness: { 5: fail } }
  other: { runs: { 1: { liveness: { 5: fail } } } }
timeline:
  - { at: 1, pause: { container: app } }
  - { at: 1, pause: { pod: another } }
runFor: 30
expect:
  count: { action restart other: 1, event Paused: 1 }
  never: [action restart app]
---
name: of two pauses, the longer one counts
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
behaviour: { app: { runs: { 1: { liveness: { 5: fail } } } } }
timeline:
  - { at: 1, pause: { lasts: 9 } }
  - { at: 2, pause: { lasts: 18 } }
runFor: 30
expect:
  inOrder: [20s action restart]
  count: { action restart: 1 }
---
name: a pause holds through a takeover
runtime: external
subscriber: true
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
behaviour: { app: { runs: { 1: { liveness: { 5: fail } } } } }
timeline:
  - { at: 1, pause: { lasts: 29 } }
  - { at: 10, restartEngine: { downFor: 2 } }
runFor: 40
expect:
  inOrder: [30s action restart]
  count: { action restart: 1, event Paused: 1 }
---
name: a pause that ran out while the engine was down holds nothing
runtime: external
subscriber: true
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
behaviour: { app: { runs: { 1: { liveness: { 5: fail } } } } }
timeline:
  - { at: 1, pause: { lasts: 14 } }
  - { at: 10, restartEngine: { downFor: 10 } }
runFor: 40
expect:
  inOrder: [20s..21s action restart]
---
name: a pause of probing sends no probe and keeps readiness
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
      readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
behaviour: { app: { liveness: { 5: fail, 15: pass }, readiness: { 5: fail, 15: pass } } }
timeline: [{ at: 2.5, pause: { what: probing, lasts: 17.5 } }]
runFor: 30
expect:
  inOrder: [20s app#1 liveness pass]
  never: [3s..19s app liveness, 3s..19s app readiness, action restart, action unready]
---
name: failures on both sides of a pause of probing are not in a row
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 3 }
behaviour: { app: { runs: { 1: { liveness: { 5: fail } } } } }
timeline: [{ at: 6.5, pause: { what: probing, lasts: 13.5 } }]
runFor: 30
expect:
  inOrder: ["6s event Unhealthy app [liveness 2/3", 22s action restart]
  count: { action restart: 1 }
---
name: a managed container that exits is started again during a pause
spec: { containers: [{ name: app }] }
behaviour: { app: { runs: { 1: { exitsAfter: 5 } } } }
timeline: [{ at: 1, pause: {} }]
runFor: 10
expect:
  inOrder: [5s app#2 starts]
---
name: a pause does not hold back a delete
runtime: external
subscriber: true
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
timeline:
  - { at: 1, pause: { what: probing } }
  - { at: 5, delete: {} }
runFor: 10
expect:
  inOrder: [5s action stop, 5s pod is gone]
