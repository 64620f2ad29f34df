version: 1
about: The DaemonSet's pod is missing from the only node, since that is full.
groups: [{name: a, nodes: 1}]
workloads:
  - {name: filler, cpu: 4, start-on: [a-1]}
  - {name: agent, kind: DaemonSet, cpu: 1}
  - {name: huge, replicas: 0, cpu: 3500m}
  - {name: web, replicas: 0, cpu: 2}
timeline:
  - {at: 1m, do: scale, workload: huge, to: 1}
  - {at: 3m, do: scale, workload: web, to: 4}
expect:
  - {at: 3m, count: resizes, is: 0}
  - {at: 3m, count: notices, mentions: huge-x, at-least: 1}
  - {count: resizes, is: 1}
  - {count: launches, is: 4}
  - {count: pending-pods, workload: web, is: 0}
