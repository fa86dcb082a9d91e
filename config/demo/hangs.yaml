# Stops answering after 6 seconds, although its process lives on. It turns unready at the first
# timeout, and is restarted at the third.
apiVersion: v1
kind: Pod
metadata:
  name: hangs
spec:
  containers:
    - name: web
      command: [node, server.mjs, "19473"]
      args: [--hang-after, "6"]
      ports: [{ name: http, containerPort: 19473 }]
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
        failureThreshold: 1
