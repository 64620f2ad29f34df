version: 1
about: The pod arrives once the drain has begun.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
duration: 10m
groups: [{name: a, nodes: 2}]
workloads:
  - {name: agent, kind: DaemonSet, cpu: 100m}
  - {name: big, cpu: 2500m, start-on: [a-1]}
  - {name: web, start-on: [a-2]}
  - {name: keep, replicas: 0, safe-to-evict: false}
timeline: [{after: evict, do: bind, workload: keep, node: a-2}]
expect:
  - {at: 5m, count: fenced-nodes, is: 0}
  - {count: restores, is: 1}
  - {count: notices, mentions: keep-x, at-least: 1}
  - {count: commits, is: 0}
