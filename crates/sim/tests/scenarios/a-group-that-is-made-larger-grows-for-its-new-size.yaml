version: 1
about: A group's machines are made larger while a small one lives, and then a pod needs a large one.
groups:
  - {name: pool, nodes: 1, min: 1, reserved-memory: 1Gi}
workloads:
  - {name: web, replicas: 0, cpu: 12}
timeline:
  - {at: 1m, do: redefine, group: pool, cpu: 16}
  - {at: 5m, do: scale, workload: web, to: 1}
expect:
  - {count: launches, is: 1}
  - {count: pending-pods, is: 0}
