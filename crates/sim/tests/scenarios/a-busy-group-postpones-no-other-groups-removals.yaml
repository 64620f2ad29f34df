version: 1
about: One group grows every five minutes.
settings: {scale-down-delay-type-local: true}
groups: [{name: cpu, nodes: 2}, {name: gpu, gpus: 1}]
workloads: [{name: train, gpus: 1}]
timeline:
  - {at: 5m, do: scale, workload: train, to: 2}
  - {at: 10m, do: scale, workload: train, to: 3}
  - {at: 15m, do: scale, workload: train, to: 4}
expect:
  - {at: 9m, count: target, group: cpu, is: 2}
  - {at: 12m, count: target, group: cpu, is: 0}
