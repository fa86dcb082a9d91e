# How pods end: the order of sidecars, grace periods, delete, eviction and the deadline.
name: sidecars stop last, in reverse order
upstream: TM1
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 30
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: s2, restartPolicy: Always }
    - { name: s3, restartPolicy: Always }
  containers:
    - { name: main }
behaviour:
  s1: { stopsAfter: 5 }
  s2: { stopsAfter: 5 }
  s3: { stopsAfter: 5 }
  main: { exitsAfter: 10 }
runFor: 60
expect:
  inOrder: [10s main exits, 15s s3 exits, 20s s2 exits, 25s s1 exits]
  status:
    25s:
      {
        phase: Succeeded,
        containers:
          {
            main: { state: Completed 0 },
            s1: { state: Completed 0 },
            s2: { state: Completed 0 },
            s3: { state: Completed 0 },
          },
      }
---
name: sidecars whose preStop never ends are killed together
upstream: TM2
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 30
  initContainers:
    - { name: s1, restartPolicy: Always, lifecycle: { preStop: { exec: { command: [hook] } } } }
    - { name: s2, restartPolicy: Always, lifecycle: { preStop: { exec: { command: [hook] } } } }
    - { name: s3, restartPolicy: Always, lifecycle: { preStop: { exec: { command: [hook] } } } }
  containers:
    - { name: main }
behaviour:
  s1: { stopsAfter: 5, preStop: { takes: forever } }
  s2: { stopsAfter: 5, preStop: { takes: forever } }
  s3: { stopsAfter: 5, preStop: { takes: forever } }
  main: { exitsAfter: 10 }
runFor: 60
expect:
  count: { 42s * is killed: 3 }
  status:
    42s:
      {
        phase: Succeeded,
        containers:
          {
            main: { state: Completed 0 },
            s1: { state: Error 137 },
            s2: { state: Error 137 },
            s3: { state: Error 137 },
          },
      }
---
name: all preStop hooks begin together
upstream: TM3
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 30
  initContainers:
    - { name: s1, restartPolicy: Always, lifecycle: { preStop: { exec: { command: [hook] } } } }
    - { name: s2, restartPolicy: Always, lifecycle: { preStop: { exec: { command: [hook] } } } }
    - { name: s3, restartPolicy: Always, lifecycle: { preStop: { exec: { command: [hook] } } } }
  containers:
    - { name: main }
behaviour:
  s1: { stopsAfter: 5, preStop: { takes: 1 } }
  s2: { stopsAfter: 5, preStop: { takes: 1 } }
  s3: { stopsAfter: 5, preStop: { takes: 1 } }
  main: { exitsAfter: 10 }
runFor: 60
expect:
  inOrder: [16s s3 exits, 21s s2 exits, 26s s1 exits]
  count: { 10s * preStop begins: 3 }
  status:
    26s:
      {
        phase: Succeeded,
        containers:
          {
            main: { state: Completed 0 },
            s1: { state: Completed 0 },
            s2: { state: Completed 0 },
            s3: { state: Completed 0 },
          },
      }
---
name: a delete during the first init container starts nothing more
upstream: TM4
spec:
  restartPolicy: Never
  initContainers:
    - { name: init }
    - { name: s1, restartPolicy: Always }
    - { name: s2, restartPolicy: Always }
    - { name: s3, restartPolicy: Always }
  containers:
    - { name: main }
behaviour: { init: { stopsAfter: forever } }
timeline:
  - { at: 5, delete: { gracePeriodSeconds: 3 } }
runFor: 60
expect:
  inOrder: [8s pod is gone]
  count: { action start: 1 }
---
name: a sidecar does not wait for containers that never started
upstream: TM5
spec:
  restartPolicy: Never
  initContainers:
    - name: s1
      restartPolicy: Always
      startupProbe: { tcpSocket: { port: 80 }, failureThreshold: 60 }
    - { name: s2, restartPolicy: Always }
  containers:
    - { name: main }
behaviour: { s1: { startup: fail, stopsAfter: 1 } }
timeline:
  - { at: 5, delete: { gracePeriodSeconds: 180 } }
runFor: 60
expect:
  inOrder: [6s pod is gone]
  never: [s2 starts]
---
name: a sidecar that fails as it stops does not fail the pod
upstream: TM6
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 30
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: s2, restartPolicy: Always }
    - { name: s3, restartPolicy: Always }
  containers:
    - { name: main }
behaviour:
  s1: { stopsAfter: 1 }
  s2: { stopsAfter: 1, stopCode: 1 }
  s3: { stopsAfter: 1 }
  main: { stopsAfter: 1 }
timeline:
  - { at: 10, delete: {} }
runFor: 60
expect:
  status:
    14s:
      {
        phase: Succeeded,
        containers:
          {
            main: { state: Completed 0 },
            s1: { state: Completed 0 },
            s2: { state: Error 1 },
            s3: { state: Completed 0 },
          },
      }
---
name: a failed preStop gives an event, and the stop goes on
upstream: TM7
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 30
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: s2, restartPolicy: Always, lifecycle: { preStop: { exec: { command: [hook] } } } }
    - { name: s3, restartPolicy: Always }
  containers:
    - { name: main }
behaviour:
  s1: { stopsAfter: 1 }
  s2: { stopsAfter: 1, preStop: { fails: true } }
  s3: { stopsAfter: 1 }
  main: { stopsAfter: 1 }
timeline:
  - { at: 10, delete: {} }
runFor: 60
expect:
  inOrder: [event FailedPreStopHook s2]
  status:
    14s:
      {
        phase: Succeeded,
        containers:
          {
            main: { state: Completed 0 },
            s1: { state: Completed 0 },
            s2: { state: Completed 0 },
            s3: { state: Completed 0 },
          },
      }
---
name: when the grace runs out, waiting sidecars get two seconds
upstream: TM8
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 5
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: s2, restartPolicy: Always }
    - { name: s3, restartPolicy: Always }
  containers:
    - { name: main }
behaviour:
  s1: { stopsAfter: 20 }
  s2: { stopsAfter: 1 }
  s3: { stopsAfter: 20 }
  main: { stopsAfter: 20 }
timeline:
  - { at: 10, delete: {} }
runFor: 60
expect:
  count: { 15s * is signalled: 3 }
  status:
    17s:
      {
        phase: Failed,
        containers:
          {
            main: { state: Error 137 },
            s1: { state: Error 137 },
            s2: { state: Completed 0 },
            s3: { state: Error 137 },
          },
      }
---
name: a slow sidecar is killed, and the one before it still stops cleanly
upstream: TM9
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 5
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: s2, restartPolicy: Always }
    - { name: s3, restartPolicy: Always }
  containers:
    - { name: main }
behaviour:
  s1: { stopsAfter: 1 }
  s2: { stopsAfter: 20 }
  s3: { stopsAfter: 1 }
  main: { stopsAfter: 1 }
timeline:
  - { at: 10, delete: {} }
runFor: 60
expect:
  status:
    16s:
      {
        phase: Succeeded,
        containers:
          {
            main: { state: Completed 0 },
            s1: { state: Completed 0 },
            s2: { state: Error 137 },
            s3: { state: Completed 0 },
          },
      }
---
name: a main container's long preStop uses up the sidecars' grace
upstream: TM10
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 5
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: s2, restartPolicy: Always }
    - { name: s3, restartPolicy: Always }
  containers:
    - { name: main, lifecycle: { preStop: { exec: { command: [hook] } } } }
behaviour:
  s1: { stopsAfter: 1 }
  s2: { stopsAfter: 20 }
  s3: { stopsAfter: 1 }
  main: { stopsAfter: 20, preStop: { takes: 20 } }
timeline:
  - { at: 10, delete: {} }
runFor: 60
expect:
  status:
    17s:
      {
        phase: Failed,
        containers:
          {
            main: { state: Error 137 },
            s1: { state: Completed 0 },
            s2: { state: Error 137 },
            s3: { state: Completed 0 },
          },
      }
---
name: a sidecar's long preStop costs only itself
upstream: TM11
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 5
  initContainers:
    - { name: s1, restartPolicy: Always, lifecycle: { preStop: { exec: { command: [hook] } } } }
    - { name: s2, restartPolicy: Always, lifecycle: { preStop: { exec: { command: [hook] } } } }
    - { name: s3, restartPolicy: Always, lifecycle: { preStop: { exec: { command: [hook] } } } }
  containers:
    - { name: main }
behaviour:
  s1: { stopsAfter: 1, preStop: { takes: 1 } }
  s2: { stopsAfter: 20, preStop: { takes: 30 } }
  s3: { stopsAfter: 1, preStop: { takes: 1 } }
  main: { stopsAfter: 1 }
timeline:
  - { at: 10, delete: {} }
runFor: 60
expect:
  status:
    17s:
      {
        phase: Succeeded,
        containers:
          {
            main: { state: Completed 0 },
            s1: { state: Completed 0 },
            s2: { state: Error 137 },
            s3: { state: Completed 0 },
          },
      }
---
name: an eviction keeps the pod's grace, and leaves it listed until it is deleted
spec:
  containers:
    - { name: app }
behaviour: { app: { stopsAfter: 20 } }
timeline:
  - { at: 10, evict: {} }
  - { at: 50, delete: {} }
runFor: 60
expect:
  inOrder: [10s action stop app Evicted grace 30, 30s app exits 0, 50s pod is gone]
  status:
    30s..49s: { gone: false, phase: Failed, reason: Evicted, status: Evicted }
---
name: the deadline counts init containers' time too
spec:
  activeDeadlineSeconds: 10
  initContainers:
    - { name: init }
  containers:
    - { name: main }
behaviour: { init: { exitsAfter: 8 } }
runFor: 60
expect:
  inOrder: [10s action stop main DeadlineExceeded]
  status:
    10s..: { phase: Failed, status: DeadlineExceeded }
---
name: a later delete can shorten a stop under way, but not lengthen it
spec:
  containers:
    - { name: app }
behaviour: { app: { stopsAfter: forever } }
timeline:
  - { at: 10, delete: {} }
  - { at: 12, delete: { gracePeriodSeconds: 5 } }
  - { at: 13, delete: { gracePeriodSeconds: 100 } }
runFor: 60
expect:
  inOrder: [17s app is killed]
  count: { action stop: 1 }
---
name: a delete does not shorten a probe's own grace, and calls off the restart
spec:
  terminationGracePeriodSeconds: 5
  containers:
    - name: app
      livenessProbe:
        { tcpSocket: { port: 80 }, failureThreshold: 1, terminationGracePeriodSeconds: 20 }
behaviour: { app: { liveness: fail, stopsAfter: forever } }
timeline:
  - { at: 2, delete: { gracePeriodSeconds: 1 } }
runFor: 60
expect:
  inOrder: [20s app is killed, 20s pod is gone]
  never: [app#2 starts]
---
name: a probe's own grace holds for the last container of a pod
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 5
  containers:
    - name: app
      livenessProbe:
        { tcpSocket: { port: 80 }, failureThreshold: 1, terminationGracePeriodSeconds: 20 }
behaviour: { app: { liveness: fail, stopsAfter: forever } }
runFor: 60
expect:
  inOrder: [20s app is killed]
---
name: a grace of zero still gives preStop a second, and the signal two
spec:
  containers:
    - { name: app, lifecycle: { preStop: { exec: { command: [hook] } } } }
behaviour: { app: { stopsAfter: forever, preStop: { takes: forever } } }
timeline:
  - { at: 10, delete: { gracePeriodSeconds: 0 } }
runFor: 60
expect:
  inOrder: [10s app preStop begins, 11s app is signalled, 13s app is killed]
---
name: a pod in back-off goes at once
spec:
  containers:
    - { name: app }
behaviour: { app: { exitsAfter: 1, exitCode: 1 } }
timeline:
  - { at: 5, delete: {} }
runFor: 60
expect:
  inOrder: [5s pod is gone as Failed]
  never: [app#3 starts]
---
name: a managed pod that leaves its file is deleted
spec:
  containers:
    - { name: app }
timeline:
  - { at: 5, forget: true }
runFor: 60
expect:
  inOrder: [5s app is signalled, 5s pod is gone as Succeeded]
