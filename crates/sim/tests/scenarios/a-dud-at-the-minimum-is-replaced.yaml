version: 1
about: The group's only machine never joins.
duration: 20m
settings: {max-node-provision-time: 2m, force-delete-unregistered-nodes: true}
groups: [{name: a, nodes: 1, min: 1}]
timeline:
  - {do: launch-duds, times: 1}
  - {do: preempt, node: a-1}
expect:
  - {count: destroyed, node: a-2, is: 1}
  - {count: target, is: 1}
  - {count: nodes, is: 1}
