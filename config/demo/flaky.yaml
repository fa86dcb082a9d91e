# Fails two liveness probes out of every six. It takes four in a row to restart it, so each failure
# is reported as below the threshold, and nothing else happens.
apiVersion: v1
kind: Pod
metadata:
  name: flaky
spec:
  containers:
    - name: web
      command: [node, server.mjs, "19475"]
      args: [--replies, "/healthz=200,200,200,200,500,500", --loop]
      ports: [{ name: http, containerPort: 19475 }]
      startupProbe:
        tcpSocket: { port: http }
        initialDelaySeconds: 1
        periodSeconds: 1
        failureThreshold: 30
      livenessProbe:
        httpGet: { path: /healthz, port: http }
        periodSeconds: 1
        failureThreshold: 4
      readinessProbe:
        httpGet: { path: /ready, port: http }
        periodSeconds: 2
        failureThreshold: 3
