# How sidecars start and restart.
name: sidecars start in their turn and overlap all that follows
upstream: SC1
spec:
  restartPolicy: Never
  initContainers:
    - { name: one }
    - { name: s1, restartPolicy: Always }
    - { name: two }
    - { name: s2, restartPolicy: Always }
    - { name: three }
  containers:
    - { name: main }
behaviour:
  one: { exitsAfter: 2 }
  two: { exitsAfter: 2 }
  three: { exitsAfter: 2 }
  main: { exitsAfter: 2 }
runFor: 60
expect:
  inOrder:
    - one exits
    - 2s s1 starts
    - two starts
    - two exits
    - 4s s2 starts
    - three exits
    - 6s main starts
    - 8s main exits
    - s2 exits
    - s1 exits
  status:
    7s: { readyColumn: 3/3 }
    8s: { phase: Succeeded }
---
name: a sidecar does not keep a finished pod going
upstream: SC2
policies: [OnFailure, Never]
spec:
  initContainers:
    - { name: s1, restartPolicy: Always }
  containers:
    - { name: main }
behaviour: { main: { exitsAfter: 1 } }
runFor: 60
expect:
  inOrder: [1s action stop s1 PodFinished]
  status:
    1s..: { phase: Succeeded, restarts: 0 }
---
name: a sidecar runs on while the main container restarts
upstream: SC3
spec:
  initContainers:
    - { name: s1, restartPolicy: Always }
  containers:
    - { name: main }
behaviour: { main: { exitsAfter: 1 } }
runFor: 60
expect:
  inOrder: [main#4 starts]
  status:
    0s..: { containers: { s1: { state: running, restarts: 0 } } }
---
name: a sidecar that exits 0 is restarted, and has no say in the phase
upstream: SC5
policies: [OnFailure, Never]
spec:
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: init }
  containers:
    - { name: main }
behaviour:
  s1: { exitsAfter: 5, exitCode: 0 }
  init: { exitsAfter: 5 }
  main: { exitsAfter: 60 }
runFor: 200
expect:
  inOrder: [s1#1 starts, 5s main starts, 20s s1#3 starts]
  never: [66s.. s1 starts]
  status:
    65s..: { phase: Succeeded }
---
name: a sidecar that exits 0 and the main container both restart
upstream: SC7
spec:
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: init }
  containers:
    - { name: main }
behaviour:
  s1: { exitsAfter: 5, exitCode: 0 }
  init: { exitsAfter: 5 }
  main: { exitsAfter: 60 }
runFor: 70
expect:
  inOrder: [s1#1 starts, 5s main starts, 20s s1#3 starts, 65s main#2 starts]
---
name: a sidecar that exits 1 is restarted, and has no say in the phase
upstream: SC6
policies: [OnFailure, Never]
spec:
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: init }
  containers:
    - { name: main }
behaviour:
  s1: { exitsAfter: 5, exitCode: 1 }
  init: { exitsAfter: 5 }
  main: { exitsAfter: 60 }
runFor: 200
expect:
  inOrder: [s1#1 starts, 5s main starts, 20s s1#3 starts]
  never: [66s.. s1 starts]
  status:
    65s..: { phase: Succeeded }
---
name: a sidecar that exits 1 and the main container both restart
upstream: SC7
spec:
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: init }
  containers:
    - { name: main }
behaviour:
  s1: { exitsAfter: 5, exitCode: 1 }
  init: { exitsAfter: 5 }
  main: { exitsAfter: 60 }
runFor: 70
expect:
  inOrder: [s1#1 starts, 5s main starts, 20s s1#3 starts, 65s main#2 starts]
---
name: a sidecar behind a failed init container never starts
upstream: SC8
spec:
  restartPolicy: Never
  initContainers:
    - { name: init }
    - { name: s1, restartPolicy: Always }
  containers:
    - { name: main }
behaviour: { init: { exitsAfter: 1, exitCode: 1 } }
runFor: 60
expect:
  never: [s1 starts]
  status:
    1s..: { phase: Failed }
---
name: a sidecar waits while the init container before it is retried
upstream: SC9
policies: [Always, OnFailure]
spec:
  initContainers:
    - { name: init }
    - { name: s1, restartPolicy: Always }
  containers:
    - { name: main }
behaviour: { init: { exitsAfter: 1, exitCode: 1 } }
runFor: 60
expect:
  never: [s1 starts]
  status:
    0s..: { phase: Pending }
    40s: { restarts: 3, status: "Init:CrashLoopBackOff" }
---
name: a failed init container stops the sidecar before it, and is the one shown
upstream: SC10
spec:
  restartPolicy: Never
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: init }
  containers:
    - { name: main }
behaviour:
  s1: { exitsAfter: 5, exitCode: 1 }
  init: { exitsAfter: 1, exitCode: 1 }
runFor: 60
expect:
  inOrder: [s1 starts, init starts, 1s init exits 1, 1s s1 exits 0]
  status:
    1s..: { phase: Failed, status: "Init:Error" }
---
name: a sidecar and the init container after it are retried side by side
upstream: SC11
policies: [Always, OnFailure]
spec:
  initContainers:
    - { name: s1, restartPolicy: Always }
    - { name: init }
  containers:
    - { name: main }
behaviour:
  s1: { exitsAfter: 5, exitCode: 1 }
  init: { exitsAfter: 1, exitCode: 1 }
runFor: 60
expect:
  never: [main starts]
  status:
    0s..: { phase: Pending }
    50s: { containers: { s1: { restarts: 3 }, init: { restarts: 3 } } }
---
name: a sidecar's startup probe holds back what follows
upstream: SC12
spec:
  initContainers:
    - name: s1
      restartPolicy: Always
      startupProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 20 }
    - name: s2
      restartPolicy: Always
      startupProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 20 }
  containers:
    - { name: main }
behaviour:
  s1: { startup: { 0: fail, 10: pass } }
  s2: { startup: { 0: fail, 10: pass } }
runFor: 60
expect:
  inOrder: [0s s1 starts, 10s s2 starts, 20s main starts]
  status:
    15s: { status: "Init:1/2" }
---
name: a sidecar that never passes startup keeps the pod pending
upstream: SC13
policies: [Always, OnFailure, Never]
spec:
  initContainers:
    - name: s1
      restartPolicy: Always
      startupProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 5, failureThreshold: 1 }
      lifecycle: { preStop: { exec: { command: [hook] } } }
  containers:
    - { name: main }
behaviour: { s1: { startup: fail } }
runFor: 60
expect:
  inOrder:
    - 5s event Killing s1 Init container s1 failed startup probe
    - 5s s1 preStop begins
    - 20s s1#3 starts
  never: [main starts]
  status:
    0s..: { phase: Pending }
---
name: a sidecar's failing liveness holds nothing back
upstream: SC14
policies: [Always, OnFailure, Never]
spec:
  initContainers:
    - name: s1
      restartPolicy: Always
      livenessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 5, failureThreshold: 1 }
      lifecycle: { preStop: { exec: { command: [hook] } } }
  containers:
    - { name: main }
behaviour: { s1: { liveness: fail } }
runFor: 60
expect:
  inOrder: [0s main starts, 5s s1 preStop begins, 20s s1#3 starts]
---
name: a sidecar that crashes before its startup probe is probed on its next run
upstream: SC15
spec:
  restartPolicy: Never
  initContainers:
    - name: s1
      restartPolicy: Always
      startupProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 3, periodSeconds: 2 }
  containers:
    - { name: main }
behaviour: { s1: { runs: { 1: { exitsAfter: 1, exitCode: 1 } } } }
runFor: 60
expect:
  inOrder: [1s s1#2 starts, 4s s1#2 startup pass, 4s main starts]
---
name: an unready sidecar makes the pod unready, and is named first
spec:
  initContainers:
    - { name: s1, restartPolicy: Always, readinessProbe: { tcpSocket: { port: 80 } } }
  containers:
    - { name: main, readinessProbe: { tcpSocket: { port: 80 } } }
behaviour: { s1: { readiness: fail }, main: { readiness: { 0: fail, 10: pass } } }
runFor: 60
expect:
  status:
    1s:
      {
        conditions:
          {
            ContainersReady: "False, ContainersNotReady, containers with unready status: [s1 main]",
          },
      }
    10s: { ready: false, readyColumn: 1/2 }
