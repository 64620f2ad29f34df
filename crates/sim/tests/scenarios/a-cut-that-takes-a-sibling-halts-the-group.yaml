version: 1
about: A mark arrives between the cut and the controller's pick, and outranks ours.
settings: {scale-down-unneeded-time: 1m, max-scale-down-parallelism: 1}
cloud: {removal: mark-then-decrement}
groups: [{name: a, nodes: 3}]
workloads: [{name: web, cpu: 3, start-on: [a-1]}]
duration: 30m
timeline:
  - {do: pause-controller, for: 75s}
  - {after: commit, do: stale-mark, node: a-1}
expect:
  - {count: notices, mentions: removals_halted, at-least: 2}
  - {count: commits, is: 1}
  - {count: fenced-nodes, is: 0}
  - {count: pending-pods, is: 0}
