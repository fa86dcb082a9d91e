# Liveness and startup probes, a sidecar's too, stop when termination begins, before preStop runs.
# Each preStop hook here makes its server answer 503 for 4 seconds. One failed liveness probe would
# kill it in the middle of that.
#
# Run:
#   fleetprobe run config/behaviours/5-liveness-stops-first.yaml --runtime process -o text
#
# Watch for:
#   - "stop" actions after 14 seconds, when the deadline passes (or press Ctrl-C sooner);
#   - readiness failures with status 503 from both containers;
#   - no liveness failure and no restart.
apiVersion: v1
kind: Pod
metadata:
  name: stops-cleanly
spec:
  activeDeadlineSeconds: 14
  initContainers:
    - name: proxy
      restartPolicy: Always # makes it a sidecar
      command: [node, ../demo/server.mjs, "19486"]
      args: [--drain, "4"]
      ports: [{ name: http, containerPort: 19486 }]
      startupProbe:
        tcpSocket: { port: http }
        initialDelaySeconds: 1
        periodSeconds: 1
        failureThreshold: 30
      livenessProbe:
        httpGet: { path: /healthz, port: http }
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 1
      readinessProbe:
        httpGet: { path: /ready, port: http }
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 1
      lifecycle:
        preStop:
          httpGet: { path: /drain, port: http }
  containers:
    - name: web
      command: [node, ../demo/server.mjs, "19485"]
      args: [--drain, "4"]
      ports: [{ name: http, containerPort: 19485 }]
      startupProbe:
        tcpSocket: { port: http }
        initialDelaySeconds: 1
        periodSeconds: 1
        failureThreshold: 30
      livenessProbe:
        httpGet: { path: /healthz, port: http }
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 1
      readinessProbe:
        httpGet: { path: /ready, port: http }
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 1
      lifecycle:
        preStop:
          httpGet: { path: /drain, port: http }
