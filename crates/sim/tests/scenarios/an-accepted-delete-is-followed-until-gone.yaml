version: 1
about: The second of two quick deletes is accepted and comes to nothing, so its node stays shut and a person is called.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
duration: 10m
cloud: {delete-time: 3m}
groups: [{name: a, nodes: 3}]
workloads: [{name: web, cpu: 3}]
timeline: [{after: commit, do: swallow, call: commit, times: 1}]
expect:
  - {count: destroyed, is: 1}
  - {count: target, is: 2}
  - {count: fenced-nodes, is: 1}
  - {count: notices, mentions: removal_stuck, at-least: 1}
