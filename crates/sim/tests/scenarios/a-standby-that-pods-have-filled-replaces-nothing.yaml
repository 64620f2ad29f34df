version: 1
about: A replacement is undone in a stock-out, and pods then get its machine. The next must launch its own.
duration: 1h
cloud: {lists-all: true, can-replace: true}
groups: [{name: a, nodes: 3, max: 10}]
workloads: [{name: web, replicas: 3, cpu: 3}]
timeline:
  - {do: stock-out, group: a, for: 27m}
  - {at: 1m, do: replace, node: a-1, for: 18m}
  - {at: 25m, do: scale, workload: web, to: 4}
  - {at: 35m, do: stock-out, group: a, for: 20m}
  - {at: 36m, do: replace, node: a-2, for: 20m}
expect: [{count: pending-pods, at: 45m, is: 0}]
