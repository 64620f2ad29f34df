version: 1
about: Another machine is already going when the controller acts, and the cut is spent on that one.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-failure: 10m}
cloud: {removal: mark-then-decrement, repeats-cut-again: true, delete-time: 3m}
groups: [{name: a, nodes: 3}]
workloads: [{name: web, cpu: 3, start-on: [a-1]}, {name: keep, safe-to-evict: false, start-on: [a-2]}]
timeline:
  - {do: pause-controller, for: 2m}
  - {after: commit, do: preempt, node: a-2}
  - {after: commit, do: scale, workload: keep, to: 0}
expect:
  - {at: 5m, count: restores, node: a-3, is: 1}
  - {at: 5m, count: commits, is: 1}
  - {at: 5m, count: target, is: 2}
  - {count: nodes, is: 1}
