version: 1
about: With no ledger, a copy of a removal's record is on a Node that is looked at before the real one.
settings: {scale-down-enabled: false}
cloud: {removal: mark-then-decrement, lists-all: true, lists-serials: true, repeats-cut-again: true}
groups: [{name: a, nodes: 4}]
workloads: [{name: web, replicas: 2, cpu: 3}]
timeline:
  - {at: 10s, do: remove, node: a-3, for: 1m}
  - {at: 11s, do: pause-controller, for: 3m}
  - {after: commit, do: crash, for: 30s}
  - {at: 30s, do: lose-ledger}
  - {at: 32s, do: forge-record, node: a-1}
