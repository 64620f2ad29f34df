version: 1
about: Five idle nodes hold one replica each.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
duration: 10m
groups: [{name: a, nodes: 5, min: 4}]
workloads: [{name: web, replicas: 5, cpu: 100m, spread: [host]}]
expect:
  - {count: nodes, is: 4}
  - {count: launches, is: 0}
  - {count: pending-pods, is: 0}
