# postStart and preStop.
name: postStart runs before the container counts as running
upstream: HK1 HK3 HK5
alsoAsSidecar: true
spec:
  containers:
    - name: app
      lifecycle:
        { postStart: { httpGet: { host: 10.0.0.9, port: 443, scheme: HTTPS, path: /echo?msg=hi } } }
      readinessProbe: { tcpSocket: { port: 80 } }
behaviour: { app: { postStart: { takes: 5 } } }
runFor: 60
expect:
  inOrder: [0s app starts, 0s app postStart begins, 5s app postStart ends, 5s app readiness]
  never: [0s..4s app readiness]
  status:
    0s..4s: { phase: Pending }
---
name: a preStop command runs before the stop signal
upstream: HK2
alsoAsSidecar: true
spec:
  containers:
    - { name: app, lifecycle: { preStop: { exec: { command: [hook] } } } }
behaviour: { app: { preStop: { takes: 3 } } }
timeline:
  - { at: 10, delete: { gracePeriodSeconds: 15 } }
runFor: 60
expect:
  inOrder: [10s app preStop begins, 13s app preStop ends, 13s app is signalled]
---
name: a preStop request is sent before the stop signal
upstream: HK4 HK5
alsoAsSidecar: true
spec:
  containers:
    - name: app
      lifecycle:
        { preStop: { httpGet: { host: 10.0.0.9, port: 443, scheme: HTTPS, path: /echo?msg=bye } } }
timeline:
  - { at: 10, delete: { gracePeriodSeconds: 15 } }
runFor: 60
expect:
  inOrder: [10s app preStop begins, 10s app is signalled]
---
name: a preStop sleep puts off the stop signal
upstream: HK6
spec:
  terminationGracePeriodSeconds: 100
  containers:
    - { name: app, lifecycle: { preStop: { sleep: { seconds: 50 } } } }
timeline:
  - { at: 10, delete: {} }
runFor: 70
expect:
  inOrder: [60s app is signalled, 60s pod is gone]
---
name: a delete's shorter grace cuts a preStop sleep short
upstream: HK7
spec:
  terminationGracePeriodSeconds: 100
  containers:
    - { name: app, lifecycle: { preStop: { sleep: { seconds: 50 } } } }
timeline:
  - { at: 10, delete: { gracePeriodSeconds: 30 } }
runFor: 60
expect:
  inOrder: [40s app is signalled, 40s pod is gone]
---
name: a container that exits by itself gets no preStop
upstream: HK8
spec:
  restartPolicy: Never
  containers:
    - { name: app, lifecycle: { preStop: { sleep: { seconds: 10 } } } }
behaviour: { app: { exitsAfter: 3 } }
runFor: 60
expect:
  never: [app is signalled]
  status:
    3s: { phase: Succeeded }
---
name: a preStop sleep of zero adds nothing
upstream: HK9
spec:
  containers:
    - { name: app, lifecycle: { preStop: { sleep: { seconds: 0 } } } }
timeline:
  - { at: 10, delete: {} }
runFor: 60
expect:
  inOrder: [10s pod is gone]
---
name: a stop signal may be named
upstream: HK10
spec:
  os: { name: linux }
  containers:
    - { name: app, lifecycle: { stopSignal: SIGTERM } }
runFor: 60
expect:
  status:
    0s..: { phase: Running }
---
name: a failed postStart stops the container, and the restart policy applies
spec:
  containers:
    - name: app
      lifecycle: { postStart: { exec: { command: [a] } }, preStop: { exec: { command: [b] } } }
behaviour: { app: { runs: { 1: { postStart: { takes: 2, fails: true } } } } }
runFor: 60
expect:
  inOrder:
    - 2s event FailedPostStartHook
    - 2s app preStop begins
    - 2s app is signalled
    - 2s app#2 starts
  never: [action ready app#1]
  status:
    3s..: { ready: true, restarts: 1 }
---
name: a tcpSocket hook always fails
spec:
  restartPolicy: Never
  containers:
    - { name: app, lifecycle: { postStart: { tcpSocket: { port: 80 } } } }
behaviour: { app: { stopCode: 143 } }
runFor: 60
expect:
  inOrder: [event FailedPostStartHook]
  status:
    1s: { phase: Failed }
---
name: a delete interrupts a postStart that never ends
spec:
  containers:
    - { name: app, lifecycle: { postStart: { exec: { command: [hook] } } } }
behaviour: { app: { postStart: { takes: forever } } }
timeline:
  - { at: 10, delete: {} }
runFor: 60
expect:
  inOrder: [10s app is signalled, 10s pod is gone]
---
name: the deadline interrupts a postStart that never ends
spec:
  activeDeadlineSeconds: 10
  containers:
    - { name: app, lifecycle: { postStart: { exec: { command: [hook] } } } }
behaviour: { app: { postStart: { takes: forever } } }
runFor: 60
expect:
  status:
    10s: { phase: Failed, reason: DeadlineExceeded }
---
name: a postStart sleep ends on time although an update removes the hook
spec:
  containers:
    - { name: app, lifecycle: { postStart: { sleep: { seconds: 10 } } } }
timeline:
  - { at: 5, update: { app: { lifecycle: null } } }
runFor: 60
expect:
  status:
    0s..9s: { ready: false }
    10s: { ready: true }
---
name: a preStop sleep ends on time although an update removes the hook
spec:
  containers:
    - { name: app, lifecycle: { preStop: { sleep: { seconds: 10 } } } }
timeline:
  - { at: 1, delete: {} }
  - { at: 5, update: { app: { lifecycle: null } } }
runFor: 60
expect:
  inOrder: [11s app is signalled]
