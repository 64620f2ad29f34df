version: 1
about: With no ledger, a copy of a reap's record is found before the real one, and the reap still launches once.
settings: {reap-tainted: example.com/faulty, scale-down-enabled: false}
cloud: {boot-time: 3m}
groups: [{name: a, nodes: 4}]
workloads: [{name: web, replicas: 4, cpu: 3}]
timeline:
  - {at: 10s, do: declare-faulty, node: a-3}
  - {at: 60s, do: crash, for: 20s}
  - {at: 62s, do: lose-ledger}
  - {at: 64s, do: forge-record, node: a-1}
expect: [{count: launches, is: 1}]
