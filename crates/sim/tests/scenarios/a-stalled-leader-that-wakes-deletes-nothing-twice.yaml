version: 1
about: It freezes with the delete in hand, and wakes after its successor has taken over.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
cloud: {states: hidden, repeats-cut-again: true}
groups: [{name: a, nodes: 2}]
workloads: [{name: big, cpu: 3}]
timeline: [{before: commit, do: stall, for: 1m}]
expect:
  - {count: commits, is: 1}
  - {count: target, is: 1}
  - {count: nodes, is: 1}
