# A new spec for a live pod. Images mean nothing here, so a changed command stands in for one.
name: a changed command restarts that container alone
upstream: UP1
policies: [Always, OnFailure, Never]
spec:
  containers:
    - { name: app }
    - { name: other }
timeline:
  - { at: 10, update: { app: { command: [v2] } } }
runFor: 60
expect:
  inOrder: [10s action restart app#1 DefinitionChanged, 10s app#2 starts v2]
  never: [other is signalled]
---
name: a container that has not started yet simply starts with its new command
upstream: UP2
policies: [Always, OnFailure, Never]
spec:
  initContainers:
    - { name: init }
  containers:
    - { name: main }
behaviour: { init: { exitsAfter: 60 } }
timeline:
  - { at: 10, update: { main: { command: [v2] } } }
runFor: 70
expect:
  inOrder: [60s main#1 starts v2]
  status:
    0s..: { restarts: 0 }
---
name: a new command ends the back-off of a container that fails its startup probe
upstream: UP3
policies: [Always, OnFailure]
spec:
  containers:
    - { name: app, startupProbe: { tcpSocket: { port: 80 }, failureThreshold: 1 } }
behaviour: { app: { startup: fail, runs: { 4: { startup: pass } } } }
timeline:
  - { at: 15, update: { app: { command: [v2] } } }
runFor: 60
expect:
  inOrder: [15s app#4 starts v2]
  status:
    15s..: { ready: true, restarts: 3 }
---
name: a new command ends the back-off of a container that fails its liveness probe
upstream: UP3
policies: [Always, OnFailure]
spec:
  containers:
    - { name: app, livenessProbe: { tcpSocket: { port: 80 }, failureThreshold: 1 } }
behaviour: { app: { liveness: fail, runs: { 4: { liveness: pass } } } }
timeline:
  - { at: 15, update: { app: { command: [v2] } } }
runFor: 60
expect:
  inOrder: [15s app#4 starts v2]
  status:
    15s..: { ready: true, restarts: 3 }
---
name: a changed command restarts nothing in a deleted pod
upstream: UP4
policies: [Always, OnFailure, Never]
spec:
  containers:
    - { name: app }
behaviour: { app: { stopsAfter: 10 } }
timeline:
  - { at: 10, delete: {} }
  - { at: 12, update: { app: { command: [v2] } } }
runFor: 60
expect:
  inOrder: [20s pod is gone]
  never: [action restart, app#2 starts]
---
name: a finished init container is not run again for a new command
upstream: UP5
spec:
  initContainers:
    - { name: init }
  containers:
    - { name: main }
behaviour: { init: { exitsAfter: 1 }, main: { stopsAfter: 10 } }
timeline:
  - { at: 5, update: { init: { command: [v2] } } }
  - { at: 10, delete: {} }
  - { at: 12, update: { init: { command: [v3] } } }
runFor: 60
expect:
  count: { init starts: 1 }
  status:
    1s..: { containers: { init: { state: Completed 0 } } }
---
name: a sidecar restarts for a new command while a later init container runs
upstream: UP6
policies: [Always, OnFailure, Never]
spec:
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: init }
    - { name: s2, restartPolicy: Always }
  containers:
    - { name: main }
timeline:
  - { at: 10, update: { s1: { command: [v2] } } }
runFor: 60
expect:
  inOrder: [10s s1#2 starts v2]
  never: [init is signalled, s2 starts, main starts]
---
name: a restarted sidecar still outlives an init container that fails
upstream: UP7
spec:
  restartPolicy: Never
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: init }
  containers:
    - { name: main }
behaviour: { init: { exitsAfter: 20, exitCode: 1 } }
timeline:
  - { at: 10, update: { s1: { command: [v2] } } }
runFor: 60
expect:
  inOrder: [s1#2 starts v2, 20s init exits 1, 20s s1#2 exits]
  status:
    20s: { phase: Failed }
---
name: a sidecar of a running pod restarts alone
upstream: UP8
policies: [Always, OnFailure, Never]
spec:
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: s2, restartPolicy: Always }
  containers:
    - { name: main }
timeline:
  - { at: 10, update: { s1: { command: [v2] } } }
runFor: 60
expect:
  inOrder: [10s s1#2 starts v2]
  count: { "* is signalled": 1 }
---
name: a sidecar that keeps failing startup takes its new command
upstream: UP9
policies: [Always, OnFailure, Never]
spec:
  initContainers:
    - { name: s1, restartPolicy: Always }
    - name: s2
      restartPolicy: Always
      startupProbe: { tcpSocket: { port: 80 }, failureThreshold: 1 }
  containers:
    - { name: main }
behaviour: { s2: { startup: fail } }
timeline:
  - { at: 15, update: { s2: { command: [v2] } } }
runFor: 60
expect:
  inOrder: [15s s2 starts v2]
  never: [main starts, s1 is signalled]
  status:
    0s..: { phase: Pending }
---
name: a sidecar that keeps failing liveness takes its new command
upstream: UP10
policies: [Always, OnFailure, Never]
spec:
  initContainers:
    - { name: s1, restartPolicy: Always }
    - name: s2
      restartPolicy: Always
      livenessProbe: { tcpSocket: { port: 80 }, failureThreshold: 1 }
  containers:
    - { name: main }
behaviour: { s2: { liveness: fail } }
timeline:
  - { at: 15, update: { s2: { command: [v2] } } }
runFor: 60
expect:
  inOrder: [main starts, 15s s2 starts v2]
  never: [s1 is signalled]
---
name: a sidecar of a deleted pod is not restarted for a new command
upstream: UP11
policies: [Always, OnFailure, Never]
spec:
  initContainers:
    - { name: s1, restartPolicy: Always }
  containers:
    - { name: main }
behaviour: { main: { stopsAfter: 10 } }
timeline:
  - { at: 10, delete: { gracePeriodSeconds: 180 } }
  - { at: 12, update: { s1: { command: [v2] } } }
runFor: 60
expect:
  inOrder: [20s s1 is signalled, 20s pod is gone]
  never: [s1#2 starts]
---
name: the same spec again, or a new image, changes nothing
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 } }
      readinessProbe: { tcpSocket: { port: 80 } }
timeline:
  - { at: 5, update: {} }
  - { at: 15, update: { app: { image: other } } }
runFor: 60
expect:
  never: [1s.. action, 1s.. event]
  count: { app liveness: 7 }
---
name: a changed environment restarts a managed container
spec:
  containers:
    - { name: app }
timeline:
  - { at: 5, update: { app: { env: [{ name: A, value: b }] } } }
runFor: 60
expect:
  inOrder: [5s app#2 starts]
---
name: a changed command does not restart an adopted container
runtime: external
subscriber: true
spec:
  containers:
    - { name: app }
timeline:
  - { at: 5, update: { app: { command: [v2] } } }
runFor: 60
expect:
  never: [1s.. action]
---
name: a changed probe begins its own streak again, and no other
spec:
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 } }
      readinessProbe: { tcpSocket: { port: 80 } }
behaviour: { app: { liveness: { 10: fail }, readiness: { 10: fail } } }
timeline:
  - { at: 25, update: { app: { livenessProbe: { httpGet: { port: 80 } } } } }
runFor: 46
expect:
  inOrder: [25s app liveness fail, 30s action unready, 45s action restart]
---
name: a changed readiness probe keeps its verdict
spec:
  containers:
    - { name: app, readinessProbe: { tcpSocket: { port: 80 } } }
timeline:
  - {
      at: 5,
      update: { app: { readinessProbe: { httpGet: { port: 80 }, initialDelaySeconds: 30 } } },
    }
runFor: 60
expect:
  status:
    1s..: { ready: true }
---
name: a removed readiness probe leaves the container ready
spec:
  containers:
    - { name: app, readinessProbe: { tcpSocket: { port: 80 } } }
behaviour: { app: { readiness: fail } }
timeline:
  - { at: 5, update: { app: { readinessProbe: null } } }
runFor: 60
expect:
  inOrder: [5s action ready]
  never: [6s.. app readiness]
---
name: a container that is being killed does not turn ready by losing its probe
spec:
  containers:
    - { name: app, startupProbe: { tcpSocket: { port: 80 }, failureThreshold: 1 } }
behaviour: { app: { startup: fail, stopsAfter: 10 } }
timeline:
  - { at: 5, update: { app: { startupProbe: null } } }
runFor: 60
expect:
  inOrder: [10s action ready app#2]
  never: [action ready app#1]
---
name: a managed pod cannot gain a container
spec:
  containers:
    - { name: app }
timeline:
  - { at: 5, updateSpec: { containers: [{ name: app }, { name: extra }] } }
runFor: 60
expect:
  inOrder: [refused containers cannot be added]
  never: [extra starts]
---
name: an adopted container that leaves and comes back is a new instance
runtime: external
spec:
  containers:
    - { name: app }
    - { name: extra }
timeline:
  - { at: 5, updateSpec: { containers: [{ name: app }] } }
  - { at: 9, updateSpec: { containers: [{ name: app }, { name: extra }] } }
runFor: 60
expect:
  inOrder: [0s action ready extra#1, 9s action ready extra#2]
  never: [action stop]
