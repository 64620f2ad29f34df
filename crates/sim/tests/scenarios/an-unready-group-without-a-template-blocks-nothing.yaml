version: 1
about: Nothing says what the first group's nodes are like.
groups: [{name: a, nodes: 2, min: 2, template: false}, {name: b, nodes: 1, min: 1}]
workloads: [{name: web, cpu: 3, selector: {group: b}}]
timeline:
  - {do: not-ready, node: a-1}
  - {do: not-ready, node: a-2}
  - {at: 1m, do: crash}
  - {at: 2m, do: scale, workload: web, to: 2}
expect:
  - {at: 2m15s, count: target, group: b, is: 2}
  - {count: pending-pods, is: 0}
