# Every container crashes in the same instant. Each must get its verdict, once.
containers: 10000
duration: 90s
liveness: { periodSeconds: 10 }
patience: 30s
mix:
  - { behaviour: crashing, share: 100%, at: 5s }
