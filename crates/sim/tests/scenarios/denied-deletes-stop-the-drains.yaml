version: 1
about: Every delete is denied for an hour. Two drains are tried, and then only nodes that have no pods.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
duration: 2h
groups: [{name: a, nodes: 4}]
workloads: [{name: web, replicas: 4, cpu: 300m, start-on: [a-1, a-2, a-3, a-4]}]
timeline: [{do: refuse, call: commit, for: 1h}]
expect:
  - {at: 30m, count: evictions, at-most: 3}
  - {at: 30m, count: notices, mentions: its deletes fail, at-least: 1}
  - {count: nodes, is: 1}
