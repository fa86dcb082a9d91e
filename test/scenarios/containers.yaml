# Init and regular containers: order, restart policies, back-off, phases and conditions.
name: init containers run one at a time
upstream: IN1
spec:
  restartPolicy: Never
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
  main: { exitsAfter: 2 }
runFor: 60
expect:
  inOrder:
    - 2s one exits
    - 2s two starts
    - 4s two exits
    - 4s three starts
    - 6s three exits
    - 6s main starts
  status:
    1s: { phase: Pending, status: "Init:0/3", containers: { main: { state: PodInitializing } } }
    3s:
      {
        conditions:
          {
            Initialized: "False, ContainersNotInitialized, containers with incomplete status: [two three]",
          },
      }
    5s: { status: "Init:2/3", containers: { one: { ready: true } } }
    7s: { status: Running, conditions: { Initialized: "True" } }
    8s:
      {
        status: Completed,
        conditions: { Initialized: "True, PodCompleted", Ready: "False, PodCompleted" },
      }
---
name: a failed init container fails a pod that never restarts
upstream: IN2
spec:
  restartPolicy: Never
  initContainers:
    - { name: init }
  containers:
    - { name: main }
behaviour: { init: { exitsAfter: 1, exitCode: 1 } }
runFor: 60
expect:
  never: [main starts]
  status:
    1s..:
      { phase: Failed, reason: "", status: "Init:Error", conditions: { Ready: "False, PodFailed" } }
---
name: postStart comes after the init containers and overlaps its own
upstream: IN3
spec:
  initContainers:
    - { name: init }
  containers:
    - { name: main, lifecycle: { postStart: { exec: { command: [hook] } } } }
behaviour: { init: { exitsAfter: 1 }, main: { postStart: { takes: 1 } } }
runFor: 60
expect:
  inOrder: [init exits, main starts, main postStart begins, 2s main postStart ends]
  never: [main exits]
---
name: a container that keeps failing waits twice as long each time, up to five minutes
upstream: IN4
spec:
  containers:
    - { name: app }
behaviour: { app: { exitsAfter: 1, exitCode: 1 } }
runFor: 920
expect:
  inOrder:
    - 1s app#2 starts
    - 12s app#3 starts
    - 33s app#4 starts
    - 74s app#5 starts
    - 155s app#6 starts
    - 316s app#7 starts
    - 617s app#8 starts
    - 918s app#9 starts
  status:
    34s: { restarts: 3, phase: Running, status: CrashLoopBackOff }
    200s:
      {
        containers:
          {
            app:
              {
                lastState: Error 1,
                message: "back-off 2m40s restarting failed container=app pod=web_default(uid)",
              },
          },
      }
---
name: a container starts only after the postStart of the one before
upstream: IN5
spec:
  containers:
    - { name: first, lifecycle: { postStart: { exec: { command: [hook] } } } }
    - { name: second }
behaviour: { first: { postStart: { takes: 1 } } }
runFor: 60
expect:
  inOrder: [1s first postStart ends, 1s second starts]
---
name: restarts do not run init containers again
upstream: IN7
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
  main: { exitsAfter: 10, exitCode: 1 }
runFor: 70
expect:
  count: { one starts: 1, two starts: 1, three starts: 1 }
  status:
    67s: { restarts: 3 }
---
name: a container that ignores the signal is killed when its grace is spent
upstream: IN8
spec:
  containers:
    - { name: app }
behaviour: { app: { stopsAfter: forever } }
timeline:
  - { at: 10, delete: {} }
runFor: 60
expect:
  inOrder: [10s action stop app Deleted grace 30, 40s app is killed, 40s pod is gone as Failed]
---
name: a preStop that never ends leaves two seconds between signal and kill
upstream: IN9
spec:
  containers:
    - { name: app, lifecycle: { preStop: { exec: { command: [hook] } } } }
behaviour: { app: { stopsAfter: forever, preStop: { takes: forever } } }
timeline:
  - { at: 10, delete: {} }
runFor: 60
expect:
  inOrder: [40s app is signalled, 42s app is killed, 42s pod is gone]
---
name: preStop runs before a stop for a failed startup probe
upstream: IN10
spec:
  restartPolicy: Never
  containers:
    - name: app
      startupProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 10, failureThreshold: 1 }
      lifecycle: { preStop: { exec: { command: [hook] } } }
behaviour: { app: { startup: fail, preStop: { takes: 1 } } }
runFor: 60
expect:
  inOrder: [10s app preStop begins, 11s app preStop ends, 11s app exits]
  never: [app#2 starts]
  status:
    11s: { phase: Succeeded }
---
name: preStop runs before a stop for a failed liveness probe
upstream: IN11
spec:
  restartPolicy: Never
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 10, failureThreshold: 1 }
      lifecycle: { preStop: { exec: { command: [hook] } } }
behaviour: { app: { liveness: fail, preStop: { takes: 1 } } }
runFor: 60
expect:
  inOrder: [10s app preStop begins, 11s app preStop ends, 11s app exits]
  never: [app#2 starts]
  status:
    11s: { phase: Succeeded }
---
name: readiness, but not liveness, runs during the preStop of a liveness kill
upstream: IN12
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 100
  containers:
    - name: app
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
      readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1 }
      lifecycle: { preStop: { exec: { command: [hook] } } }
behaviour: { app: { liveness: { 5: fail }, preStop: { takes: 10 } } }
runFor: 60
expect:
  inOrder: [5s app preStop begins, 14s app readiness, 15s app preStop ends]
  never: [6s.. app liveness]
---
name: a sidecar is left alone while the last container is in preStop
upstream: IN13
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 100
  initContainers:
    - name: s1
      restartPolicy: Always
      livenessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold: 1 }
  containers:
    - name: main
      livenessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 5, failureThreshold: 1 }
      lifecycle: { preStop: { exec: { command: [hook] } } }
behaviour: { main: { liveness: fail, preStop: { takes: 50 } }, s1: { liveness: { 10: fail } } }
runFor: 60
expect:
  inOrder: [55s main exits, 55s s1 is signalled]
  never: [6s.. s1 liveness, s1#2 starts]
---
name: back-off is reset by ten minutes of running
spec:
  containers:
    - { name: app }
behaviour: { app: { exitsAfter: 1, runs: { 3: { exitsAfter: 601 } } } }
runFor: 630
expect:
  inOrder: [12s app#3 starts, 613s app#4 starts, 624s app#5 starts]
---
name: back-off is not reset by a run of just ten minutes
spec:
  containers:
    - { name: app }
behaviour: { app: { exitsAfter: 1, runs: { 3: { exitsAfter: 600 } } } }
runFor: 640
expect:
  inOrder: [12s app#3 starts, 632s app#4 starts]
---
name: OnFailure restarts after a failure, and not after a clean exit
spec:
  restartPolicy: OnFailure
  containers:
    - { name: app }
behaviour: { app: { exitsAfter: 5, runs: { 1: { exitCode: 2 } } } }
runFor: 60
expect:
  inOrder: [5s action restart app#1 Exited]
  status:
    10s..: { phase: Succeeded, restarts: 1 }
---
name: OnFailure restarts after a probe kill although the exit was clean
spec:
  restartPolicy: OnFailure
  containers:
    - { name: app, livenessProbe: { tcpSocket: { port: 80 }, failureThreshold: 1 } }
behaviour: { app: { runs: { 1: { liveness: fail } } } }
runFor: 60
expect:
  inOrder: [app#1 exits 0, 0s app#2 starts]
---
name: a container's own policy overrides the pod's
spec:
  containers:
    - { name: once, restartPolicy: Never }
    - { name: app }
behaviour: { once: { exitsAfter: 5 } }
runFor: 60
expect:
  never: [once#2 starts]
  status:
    5s..: { phase: Running, status: NotReady, readyColumn: 1/2 }
---
name: a restart rule with In decides before the policy
spec:
  containers:
    - name: app
      restartPolicy: Never
      restartPolicyRules: [{ action: Restart, exitCodes: { operator: In, values: [42] } }]
behaviour: { app: { exitsAfter: 5, exitCode: 1, runs: { 1: { exitCode: 42 } } } }
runFor: 60
expect:
  status:
    10s..: { phase: Failed, restarts: 1 }
---
name: a restart rule with NotIn decides before the policy
spec:
  containers:
    - name: app
      restartPolicy: Never
      restartPolicyRules: [{ action: Restart, exitCodes: { operator: NotIn, values: [42] } }]
behaviour: { app: { exitsAfter: 5, exitCode: 42, runs: { 1: { exitCode: 1 } } } }
runFor: 60
expect:
  status:
    10s..: { phase: Failed, restarts: 1 }
---
name: a command that cannot start is tried again with back-off
spec:
  containers:
    - { name: app }
behaviour: { app: { cannotStart: true } }
runFor: 15
expect:
  inOrder: ["event Failed app Error: no such command", 10s app#3 cannot start]
  status:
    5s: { status: CrashLoopBackOff, containers: { app: { lastState: StartError 128 } } }
---
name: one container's slow probe kill does not hold up another's restart
spec:
  containers:
    - { name: slow, livenessProbe: { tcpSocket: { port: 80 }, failureThreshold: 1 } }
    - { name: app }
behaviour: { slow: { liveness: fail, stopsAfter: 25 }, app: { exitsAfter: 5 } }
runFor: 26
expect:
  inOrder: [0s slow is signalled, 5s app#2 starts, 25s slow#2 starts]
---
name: a pod is ready only when its gates are open
spec:
  readinessGates: [{ conditionType: example.com/lb }]
  containers:
    - { name: app }
timeline:
  - { at: 5, gate: { type: example.com/lb, status: "False" } }
  - { at: 10, gate: { type: example.com/lb, status: "True" } }
runFor: 60
expect:
  status:
    1s:
      {
        conditions:
          {
            ContainersReady: "True",
            Ready: 'False, ReadinessGatesNotReady, corresponding condition of pod readiness gate "example.com/lb" does not exist.',
          },
      }
    5s:
      {
        conditions:
          {
            Ready: 'False, ReadinessGatesNotReady, the status of pod readiness gate "example.com/lb" is not "True", but False',
          },
      }
    10s: { ready: true, conditions: { Ready: "True", example.com/lb: "True" } }
