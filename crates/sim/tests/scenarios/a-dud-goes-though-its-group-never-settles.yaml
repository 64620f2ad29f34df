version: 1
about: The group stays short of its size for good, and exactly the dud is removed.
duration: 15m
settings: {max-node-provision-time: 2m}
groups: [{name: a, nodes: 1}]
workloads: [{name: web, cpu: 3}]
timeline:
  - {do: launch-duds, times: 1}
  - {do: resize, group: a, to: 2}
  - {at: 30s, do: stock-out}
  - {at: 30s, do: resize, group: a, to: 3}
expect:
  - {count: destroyed, node: a-2, is: 1}
  - {count: destroyed, is: 1}
