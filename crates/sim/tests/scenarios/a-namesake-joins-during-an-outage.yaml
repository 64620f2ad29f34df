version: 1
about: A namesake joins while its group cannot be read, and is reopened afterwards.
duration: 1h
settings: {scale-down-enabled: false}
cloud: {states: hidden, reuses-names: true, deletes-nodes: true, delete-time: 20s, boot-time: 40s}
groups: [{name: a, nodes: 3}]
workloads: [{name: web, replicas: 2, cpu: 3}]
timeline:
  - {at: 10s, do: remove, node: a-3, for: 20s}
  - {at: 20s, do: refuse, call: read-group, for: 2m}
  - {at: 50s, do: resize, group: a, to: 3}
  - {at: 3m, do: scale, workload: web, to: 3}
expect: [{count: fenced-nodes, is: 0}, {count: launches, is: 1}]
