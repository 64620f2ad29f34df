version: 1
about: The watches fall silent as an idle node is fenced, and a person pauses just then.
duration: 6m
settings: {scale-down-unneeded-time: 1m, node-delete-delay-after-taint: 10s}
groups: [{name: a, nodes: 2, min: 1}]
timeline:
  - {after: fence, do: silence-watch, for: 40s}
  - {after: fence, do: pause, for: 5m}
expect:
  - {at: 5m, count: commits, is: 0}
  - {at: 5m, count: fenced-nodes, is: 0}
