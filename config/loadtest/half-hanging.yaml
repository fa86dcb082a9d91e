# Half the fleet hangs until each probe times out. The other half must not be kept waiting.
containers: 10000
duration: 60s
liveness: { periodSeconds: 4, timeoutSeconds: 2, failureThreshold: 5 }
mix:
  - { behaviour: healthy, share: 50% }
  - { behaviour: hanging, share: 50%, at: 5s }
