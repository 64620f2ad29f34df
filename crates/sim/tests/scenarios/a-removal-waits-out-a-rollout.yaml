version: 1
about: The provider holds the removal while its group is being replaced, and then the named machine goes.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
cloud: {removal: mark-then-decrement}
groups: [{name: a, nodes: 3}]
workloads: [{name: web, replicas: 2, cpu: 3, start-on: [a-1, a-3]}]
timeline: [{do: busy, call: prepare, for: 4m}]
expect:
  - {at: 4m, count: commits, is: 0}
  - {count: destroyed, node: a-2, is: 1}
  - {count: target, is: 2}
