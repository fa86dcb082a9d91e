# Passes every probe, and is left alone.
apiVersion: v1
kind: Pod
metadata:
  name: healthy
spec:
  containers:
    - name: web
      command: [node, server.mjs, "19471"]
      ports: [{ name: http, containerPort: 19471 }]
      startupProbe:
        tcpSocket: { port: http }
        initialDelaySeconds: 1
        periodSeconds: 1
        failureThreshold: 30
      livenessProbe:
        httpGet: { path: /healthz, port: http }
        periodSeconds: 2
        failureThreshold: 3
      readinessProbe:
        httpGet: { path: /ready, port: http }
        periodSeconds: 2
        failureThreshold: 3
