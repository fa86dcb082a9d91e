# Takes 8 seconds to start. Its liveness probe would kill it after 3, but does not begin until the
# startup probe has passed.
apiVersion: v1
kind: Pod
metadata:
  name: slow-start
spec:
  containers:
    - name: web
      command: [node, server.mjs, "19472"]
      args: [--listen-after, "8"]
      ports: [{ name: http, containerPort: 19472 }]
      startupProbe:
        tcpSocket: { port: http }
        initialDelaySeconds: 1
        periodSeconds: 1
        failureThreshold: 30
      livenessProbe:
        httpGet: { path: /healthz, port: http }
        periodSeconds: 1
        failureThreshold: 3
      readinessProbe:
        httpGet: { path: /ready, port: http }
        periodSeconds: 1
        failureThreshold: 3
