version: 1
about: The API server is out of reach for longer than every timer.
settings: {scale-down-unneeded-time: 5m, scale-down-unready-time: 5m, max-node-provision-time: 5m}
groups: [{name: a, nodes: 3}]
workloads: [{name: web, replicas: 2, cpu: 3}]
timeline:
  - {at: 1m, do: break-watch, for: 30m}
  - {at: 1m, do: lose-request, call: api, for: 30m}
expect:
  - {at: 34m, count: commits, is: 0}
  - {at: 34m, count: fenced-nodes, is: 0}
  - {at: 40m, count: destroyed, is: 1}
  - {count: nodes, is: 2}
