version: 1
about: Without the flag that allows replacing it, the operator is told.
duration: 10m
settings: {max-node-provision-time: 2m}
groups: [{name: a, nodes: 1, min: 1}]
timeline:
  - {do: launch-duds, times: 1}
  - {do: preempt, node: a-1}
expect:
  - {count: commits, is: 0}
  - {count: notices, mentions: i-1, at-least: 1}
