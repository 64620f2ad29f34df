version: 1
about: A move waits for a group that is out of stock. Growth for a new pod goes on at once.
duration: 50m
settings: {consolidate: true}
groups:
  - {name: large, nodes: 1, cpu: 8, memory: 16Gi, price: 0.8}
  - {name: cheap, cpu: 12, memory: 64Gi, price: 0.3}
workloads:
  - {name: web, replicas: 2, cpu: 3}
  - {name: api, replicas: 0, cpu: 6}
timeline:
  - {do: stock-out, group: cheap, for: 2h}
  - {at: 12m, do: scale, workload: api, to: 1}
expect:
  - {at: 12m10s, count: resizes, is: 2}
