version: 1
about: The cloud takes a whole group back. Its Nodes are cleared, and a dead node elsewhere is reaped on time.
settings: {reap-unknown: true, reap-ghost: true, scale-down-enabled: false}
cloud: {can-replace: true, reads-existence: true, lists-all: true, delete-time: 2s}
groups:
  - {name: spot, nodes: 6}
  - {name: steady, nodes: 2}
timeline:
  - {at: 1m, do: silence, node: steady-1}
  - {at: 10m, do: reclaim, group: spot}
expect:
  - {at: 12m, count: destroyed, node: steady-1, is: 1}
  - {at: 12m, count: nodes, group: spot, is: 6}
  - {count: commits, is: 1}
  - {count: nodes, is: 8}
