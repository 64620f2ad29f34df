version: 1
about: A group's machines are made smaller while a large one lives, and then a pod needs a large one.
duration: 1h
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m}
groups:
  - {name: pool, nodes: 1, cpu: 8, reserved-memory: 1Gi}
workloads:
  - {name: web, cpu: 6}
timeline:
  - {at: 1m, do: redefine, group: pool, cpu: 4}
  - {at: 5m, do: scale, workload: web, to: 2}
expect:
  - {count: launches, is: 0}
