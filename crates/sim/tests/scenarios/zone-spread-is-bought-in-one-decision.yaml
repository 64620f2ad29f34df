version: 1
about: Twenty node-sized pods over two zones.
groups: [{name: a, zone: a, nodes: 1, max: 20}, {name: b, zone: b, nodes: 1, max: 20}]
workloads: [{name: web, replicas: 2, cpu: 3, spread: [zone]}]
timeline: [{at: 30s, do: scale, workload: web, to: 22}]
expect:
  - {at: 45s, count: target, group: a, is: 11}
  - {at: 45s, count: target, group: b, is: 11}
  - {count: resizes, is: 2}
  - {count: pending-pods, is: 0}
