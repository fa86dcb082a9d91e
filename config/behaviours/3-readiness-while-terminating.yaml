# Readiness keeps running while a pod terminates, whether by delete, eviction or deadline.
# On SIGTERM this server answers 503 for 5 seconds before it exits.
#
# Run:
#   fleetprobe run config/behaviours/3-readiness-while-terminating.yaml --runtime process -o text
#
# Watch for:
#   - a "stop" action after 10 seconds, when the deadline passes (or press Ctrl-C sooner);
#   - "unready" within a second of it, from the readiness probe, while the server still drains.
apiVersion: v1
kind: Pod
metadata:
  name: drains
spec:
  activeDeadlineSeconds: 10
  containers:
    - name: web
      command: [node, ../demo/server.mjs, "19483"]
      args: [--drain, "5"]
      ports: [{ name: http, containerPort: 19483 }]
      startupProbe:
        tcpSocket: { port: http }
        initialDelaySeconds: 1
        periodSeconds: 1
        failureThreshold: 30
      readinessProbe:
        httpGet: { path: /ready, port: http }
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 1
