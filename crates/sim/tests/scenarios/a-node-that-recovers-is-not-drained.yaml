version: 1
about: It is not ready for half of the time that would have it removed.
duration: 20m
settings: {scale-down-unready-time: 8m, scale-down-unneeded-time: 1h}
groups: [{name: a, nodes: 2}]
workloads: [{name: web, replicas: 2, cpu: 1, start-on: [a-1, a-2]}]
timeline: [{at: 1m, do: not-ready, node: a-2, for: 4m}]
expect:
  - {count: evictions, is: 0}
  - {count: commits, is: 0}
  - {count: cordoned-nodes, is: 0}
