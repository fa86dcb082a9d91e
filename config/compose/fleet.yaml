# The demo fleet of docker-compose.yml. Each pod is named after its service, which is its address.
apiVersion: v1
kind: Pod
metadata:
  name: steady
spec:
  terminationGracePeriodSeconds: 5
  containers:
    - name: web
      image: fleetprobe:local
      startupProbe:
        tcpSocket: { host: steady, port: 8080 }
        periodSeconds: 1
        failureThreshold: 60
      livenessProbe:
        httpGet: { host: steady, port: 8080, path: /healthz }
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 3
      readinessProbe:
        httpGet: { host: steady, port: 8080, path: /ready }
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 2
---
apiVersion: v1
kind: Pod
metadata:
  name: hangs
spec:
  terminationGracePeriodSeconds: 5
  containers:
    - name: web
      image: fleetprobe:local
      startupProbe:
        tcpSocket: { host: hangs, port: 8080 }
        periodSeconds: 1
        failureThreshold: 60
      livenessProbe:
        httpGet: { host: hangs, port: 8080, path: /healthz }
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 3
      readinessProbe:
        httpGet: { host: hangs, port: 8080, path: /ready }
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 2
