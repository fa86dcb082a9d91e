# Nothing goes wrong, so this shows what one HTTP probe costs.
containers: 10000
duration: 30s
liveness: { periodSeconds: 2 }
mix:
  - { behaviour: healthy, share: 100% }
