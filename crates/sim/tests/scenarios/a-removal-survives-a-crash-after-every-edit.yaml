version: 1
about: Each successor dies in turn, and a person's cordon stays.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
duration: 30m
cloud: {states: hidden, repeats-cut-again: true}
groups: [{name: a, nodes: 2}]
workloads: [{name: big, cpu: 3, start-on: [a-1]}]
timeline:
  - {do: cordon, node: a-1}
  - {at: 50s, after: update-node, do: crash, times: 6}
  - {after: commit, do: crash}
  - {after: delete-node, do: crash}
expect:
  - {count: commits, is: 1}
  - {count: nodes, is: 1}
  - {count: cordoned-nodes, node: a-1, is: 1}
  - {count: fenced-nodes, is: 0}
