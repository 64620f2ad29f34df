version: 1
about: Writes of one group's taints are answered with success and undone, and both groups want the one drain slot.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m}
duration: 30m
groups: [{name: a, nodes: 1}, {name: b, nodes: 2}]
workloads:
  - {name: big, cpu: 2500m, start-on: [b-1]}
  - {name: one, cpu: 100m, start-on: [a-1]}
  - {name: two, cpu: 200m, start-on: [b-2]}
timeline: [{do: revert-taints, group: a, for: 10m}]
expect:
  - {at: 2m30s, count: commits, node: b-2, is: 1}
  - {at: 2m30s, count: cordoned-nodes, group: a, is: 0}
  - {at: 9m, count: evictions, workload: one, is: 0}
  - {count: destroyed, node: a-1, is: 1}
