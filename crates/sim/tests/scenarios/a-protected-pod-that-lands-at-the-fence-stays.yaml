version: 1
about: The pod watch is too slow to show it, so only a fresh list can.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
groups: [{name: a, nodes: 1}]
workloads: [{name: keep, replicas: 0, safe-to-evict: false}]
timeline:
  - {before: fence, do: lag-watch, watch: pods, by: 50s, for: 10s}
  - {after: fence, do: bind, workload: keep}
expect:
  - {count: restores, at-least: 1}
  - {count: evictions, is: 0}
  - {count: commits, is: 0}
