version: 1
about: The missing machine could arrive between a read and a write, so the size is left alone and reported.
duration: 10m
settings: {max-node-provision-time: 2m}
groups: [{name: ci, nodes: 6, max: 7}]
workloads: [{name: job, replicas: 6, cpu: 3}]
timeline:
  - {do: stock-out, for: 6m}
  - {at: 10s, do: scale, workload: job, to: 7}
expect:
  - {at: 5m, count: target, is: 7}
  - {at: 5m, count: notices, mentions: ci, at-least: 2}
  - {count: resizes, is: 1}
  - {count: destroyed, is: 0}
  - {count: pending-pods, is: 0}
