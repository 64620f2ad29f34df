version: 1
about: It lands after the node has been given back.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-failure: 10m}
cloud: {delete-time: 5m}
groups: [{name: a, nodes: 1}]
timeline: [{do: delay-past-window, call: commit, times: 1}]
expect:
  - {at: 4m, count: fenced-nodes, is: 1}
  - {count: commits, is: 1}
  - {count: nodes, is: 0}
