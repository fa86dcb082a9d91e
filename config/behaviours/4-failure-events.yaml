# Every failure event says whether it was below the threshold or reached it, and what came of it.
# With `-o json`, the same is in the fields `failures`, `threshold` and `outcome`.
#
# Run:
#   fleetprobe run config/behaviours/4-failure-events.yaml --runtime process -o text
#
# Watch for:
#   - "(1/3, below threshold)" and "(2/3, below threshold)", with "no action taken";
#   - "Liveness probe passes after failing", which ends that streak;
#   - a new streak, up to "(3/3, threshold reached)" and "the container will be restarted".
apiVersion: v1
kind: Pod
metadata:
  name: counts-failures
spec:
  containers:
    - name: web
      command: [node, ../demo/server.mjs, "19484"]
      args: [--replies, "/healthz=200,500,500,200,503"]
      ports: [{ name: http, containerPort: 19484 }]
      startupProbe:
        tcpSocket: { port: http }
        initialDelaySeconds: 1
        periodSeconds: 1
        failureThreshold: 30
      livenessProbe:
        httpGet: { path: /healthz, port: http }
        periodSeconds: 1
        timeoutSeconds: 5
        failureThreshold: 3
