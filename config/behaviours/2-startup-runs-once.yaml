# A startup probe never runs again once it has passed, until the next instance.
# This server passes /started once, and would answer 500 to a second request.
#
# Run:
#   fleetprobe run config/behaviours/2-startup-runs-once.yaml --runtime process -o text
#
# Watch for:
#   - startup failures (ECONNREFUSED) while the server starts, then "ready";
#   - no startup failure with status 500, ever;
#   - a restart when /healthz fails, after which the startup probe runs for the new instance.
apiVersion: v1
kind: Pod
metadata:
  name: starts-once
spec:
  containers:
    - name: web
      command: [node, ../demo/server.mjs, "19482"]
      args:
        [--listen-after, "2", --replies, "/started=200,500", --replies, "/healthz=200,200,200,500"]
      ports: [{ name: http, containerPort: 19482 }]
      startupProbe:
        httpGet: { path: /started, port: http }
        initialDelaySeconds: 1
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 30
      livenessProbe:
        httpGet: { path: /healthz, port: http }
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 1
