version: 1
about: The node goes back into service, and is tried again later.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
groups: [{name: a, nodes: 1}]
timeline: [{do: refuse, call: commit, times: 1}]
expect:
  - {at: 2m, count: restores, is: 1}
  - {at: 2m, count: cordoned-nodes, is: 0}
  - {count: destroyed, is: 1}
