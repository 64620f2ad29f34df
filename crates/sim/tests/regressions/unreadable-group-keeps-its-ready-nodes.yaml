version: 1
about: The Ready nodes of a group that cannot be read still count towards the health of the cluster.
groups: [{name: a, nodes: 12, min: 12, max: 12}, {name: b, nodes: 4, min: 4}, {name: c, nodes: 0}]
workloads: [{name: web, replicas: 0, cpu: 3, selector: {group: c}}]
timeline:
  - {at: 1m, do: lose-request, call: read-group, group: a, for: 15m}
  - {at: 3m, do: partition, group: b, for: 15m}
  - {at: 6m, do: scale, workload: web, to: 2}
expect:
  - {at: 7m, count: target, group: c, is: 2}
