version: 1
about: The size goes down and up again while the machine controller is paused, so it never acts.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
cloud: {removal: mark-then-decrement}
groups: [{name: a, nodes: 6}]
workloads: [{name: web, replicas: 5, cpu: 3}]
timeline:
  - {do: pause-controller, for: 5m}
  - {after: commit, do: scale, workload: web, to: 6}
expect:
  - {count: commits, is: 1}
  - {count: pending-pods, is: 0}
  - {count: fenced-nodes, is: 0}
  - {count: nodes, is: 6}
