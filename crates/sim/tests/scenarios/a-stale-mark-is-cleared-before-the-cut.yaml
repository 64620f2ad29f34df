version: 1
about: A busy machine has the mark of a removal that another autoscaler gave up.
settings: {scale-down-unneeded-time: 1m}
cloud: {removal: mark-then-decrement}
groups: [{name: a, nodes: 2}]
workloads: [{name: web, cpu: 3, start-on: [a-1]}]
timeline:
  - {do: stale-mark, node: a-1}
expect:
  - {count: destroyed, node: a-1, is: 0}
  - {count: destroyed, node: a-2, is: 1}
  - {count: notices, mentions: stale_mark_cleared, is: 1}
