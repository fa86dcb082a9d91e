# More probes than one core can run, and a single failure would be a restart. Raise --containers
# until about half are delivered. There must be no restart, and lateness should be much the same for all.
containers: 20000
duration: 30s
liveness: { periodSeconds: 1, failureThreshold: 1 }
mix:
  - { behaviour: healthy, share: 100% }
