version: 1
about: A gang that fits is bought for at once and keeps its little-used nodes. One that does not fit buys nothing.
duration: 30m
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m}
groups:
  - {name: a, max: 4}
  - {name: b, nodes: 2, taints: [b]}
workloads:
  - {name: fits, replicas: 3, cpu: 3, gang: 3}
  - {name: too-large, replicas: 5, cpu: 3, gang: 5}
  - {name: light, replicas: 2, gang: 2, tolerates: [b], start-on: [b-1, b-2]}
expect:
  - {count: resizes, is: 1}
  - {count: launches, is: 3}
  - {count: pending-pods, workload: fits, is: 0}
  - {count: pending-pods, workload: too-large, is: 5}
  - {count: evictions, is: 0}
