version: 1
about: The window closes while the first of three nodes waits for its pod to stop.
duration: 1h
settings: {consolidate: true}
budgets: [{causes: [consolidated], windows: ["Thu 00:00-00:13 UTC"]}]
groups:
  - {name: old, nodes: 3, price: 0.2}
  - {name: new, cpu: 9, price: 0.45}
workloads:
  - {name: web, kind: StatefulSet, replicas: 3, cpu: 3, stop-time: 8m}
expect:
  - {count: evictions, is: 1}
  - {count: nodes, group: old, is: 2}
