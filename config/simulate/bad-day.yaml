# Scenarios for any manifest. The command exits 1 unless all go as expected, so CI can run it:
#   fleetprobe simulate config/simulate/web.yaml config/simulate/bad-day.yaml
name: a slow start is waited for
behaviour: starts in 2 min
runFor: 10m
expect:
  never: [action restart]
  status:
    130s..: { ready: true }
---
name: a hang is cured within a minute, though it ignores the stop signal
behaviour:
  $main: { startsAfter: 5s, stopsAfter: forever }
timeline:
  - { at: 5m, fault: { outcome: hang } }
runFor: 10m
expect:
  inOrder: [300s..315s action unready, 300s..360s action restart]
  count: { action restart: 1 }
