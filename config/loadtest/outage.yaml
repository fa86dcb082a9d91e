# A database goes down under one group whose liveness probes check it. No restart can help.
containers: 1000
duration: 60s
liveness: { periodSeconds: 2 }
readiness: { periodSeconds: 2 }
mix:
  - { behaviour: dependent, share: 100%, group: database, at: 10s, for: 30s }
