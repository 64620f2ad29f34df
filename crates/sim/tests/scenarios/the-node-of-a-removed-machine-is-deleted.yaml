version: 1
about: No cloud controller clears it, and a later machine that takes its name keeps its own Node.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
cloud: {reuses-names: true}
groups: [{name: a, nodes: 2}]
workloads: [{name: web, cpu: 3, start-on: [a-1]}]
timeline:
  - {do: lose-reply, call: delete-node, for: 10m}
  - {after: delete-node, do: scale, workload: web, to: 2}
expect:
  - {count: destroyed, node: a-2, is: 1}
  - {count: nodes, node: a-2, is: 1}
  - {count: pending-pods, is: 0}
