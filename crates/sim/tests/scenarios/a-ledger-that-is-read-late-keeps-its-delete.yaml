version: 1
about: The leader dies after deleting a machine that never joined, and its successor may not read the ledger for a while.
duration: 20m
settings: {max-node-provision-time: 2m, force-delete-unregistered-nodes: true}
cloud: {delete-time: 5m}
groups: [{name: a, nodes: 1, min: 1}]
timeline:
  - {do: launch-duds, times: 1}
  - {do: preempt, node: a-1}
  - {after: commit, do: refuse-ledger, for: 40s}
  - {after: commit, do: crash}
expect:
  - {count: commits, node: a-2, is: 1}
  - {count: nodes, is: 1}
