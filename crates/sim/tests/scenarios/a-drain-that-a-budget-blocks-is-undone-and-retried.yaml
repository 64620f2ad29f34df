version: 1
about: An unready replica uses up the budget just as the drain begins.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
duration: 25m
groups: [{name: a, nodes: 2}]
workloads:
  - {name: big, cpu: 2500m, start-on: [a-1]}
  - {name: web, replicas: 2, max-unavailable: 1, start-on: [a-2, a-1]}
timeline: [{before: evict, do: sicken-pod, workload: web, for: 10m}]
expect:
  - {at: 6m, count: restores, is: 1}
  - {at: 6m, count: fenced-nodes, is: 0}
  - {at: 6m, count: notices, mentions: budget, at-least: 1}
  - {count: destroyed, node: a-2, is: 1}
