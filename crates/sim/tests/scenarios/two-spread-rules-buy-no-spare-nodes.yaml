version: 1
about: Zone and host spread together, on nodes that join slowly.
duration: 15m
cloud: {boot-time: 5m}
groups:
  - {name: a, zone: a, nodes: 1, max: 50}
  - {name: b, zone: b, nodes: 1, max: 50}
  - {name: c, zone: c, nodes: 1, max: 50}
workloads: [{name: web, replicas: 3, cpu: 1, spread: [zone, host]}]
timeline: [{at: 10s, do: scale, workload: web, to: 50}]
expect:
  - {at: 14m, count: pending-pods, is: 0}
  - {count: launches, at-most: 38}
