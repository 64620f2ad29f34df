version: 1
about: Every read of the first group fails, for good.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, scale-down-delay-after-failure: 1m}
groups: [{name: a, nodes: 2}, {name: b, nodes: 0}]
workloads: [{name: web, replicas: 0, cpu: 3, selector: {group: b}}]
timeline:
  - {do: lose-request, call: read-group, group: a}
  - {at: 1m, do: scale, workload: web, to: 2}
  - {at: 5m, do: scale, workload: web, to: 0}
expect:
  - {at: 1m15s, count: target, group: b, is: 2}
  - {at: 8m, count: target, group: b, is: 0}
  - {count: resizes, group: a, is: 0}
  - {count: commits, group: a, is: 0}
