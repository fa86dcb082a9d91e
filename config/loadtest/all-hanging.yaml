# Every container hangs in the same instant, and each probe takes its whole timeout. Far more probes
# are due than may be in flight, so most are not delivered; every verdict must still arrive.
containers: 10000
duration: 60s
liveness: { periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 1 }
patience: 20s
mix:
  - { behaviour: hanging, share: 100%, at: 5s }
