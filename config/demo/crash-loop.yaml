# Exits after 2 seconds. The first restart is immediate; later ones wait 10 s, 20 s, 40 s and so on
# in CrashLoopBackOff.
apiVersion: v1
kind: Pod
metadata:
  name: crash-loop
spec:
  containers:
    - name: web
      command: [node, server.mjs, "19474"]
      args: [--crash-after, "2"]
      ports: [{ name: http, containerPort: 19474 }]
      startupProbe:
        tcpSocket: { port: http }
        initialDelaySeconds: 1
        periodSeconds: 1
        failureThreshold: 30
      readinessProbe:
        httpGet: { path: /ready, port: http }
        periodSeconds: 1
        failureThreshold: 1
