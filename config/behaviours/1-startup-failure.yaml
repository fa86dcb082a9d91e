# A failed startup probe kills and restarts the container, and ends in CrashLoopBackOff.
# Startup begins as unknown, not as failed: nothing happens before the threshold is reached.
#
# Run:
#   fleetprobe run config/behaviours/1-startup-failure.yaml --runtime process -o text
#
# Watch for:
#   - two failures below the threshold, then "(3/3, threshold reached)" and a restart;
#   - the same again, then "Back-off restarting failed container";
#   - no "ready" action, although the readiness endpoint would pass.
apiVersion: v1
kind: Pod
metadata:
  name: never-starts
spec:
  containers:
    - name: web
      command: [node, ../demo/server.mjs, "19481"]
      args: [--replies, /started=500]
      ports: [{ name: http, containerPort: 19481 }]
      startupProbe:
        httpGet: { path: /started, port: http }
        initialDelaySeconds: 1
        periodSeconds: 1
        failureThreshold: 3
      readinessProbe:
        httpGet: { path: /ready, port: http }
        periodSeconds: 1
        failureThreshold: 1
