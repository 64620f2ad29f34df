version: 1
about: An empty node stays for headroom. When a pod takes it, one more is bought, and that goes with the pod.
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m}
groups: [{name: a, nodes: 3}]
workloads:
  - {name: web, replicas: 1, cpu: 3, headroom: 1}
timeline:
  - {at: 10m, do: scale, workload: web, to: 2}
  - {at: 40m, do: scale, workload: web, to: 1}
expect:
  - {at: 9m, count: nodes, is: 2}
  - {at: 10m5s, count: pending-pods, is: 0}
  - {at: 39m, count: nodes, is: 3}
  - {count: nodes, is: 2}
  - {count: launches, is: 1}
