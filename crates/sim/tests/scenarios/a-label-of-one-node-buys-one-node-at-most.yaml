version: 1
about: Each node has a label of its own, and a pod can run only on the first node, which is full.
duration: 1h
settings: {scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m}
groups:
  - {name: pool, nodes: 1, min: 1}
workloads:
  - {name: db, replicas: 0, cpu: 3, selector: {topology.example.com/node: "1"}}
timeline:
  - {do: label-each, label: topology.example.com/node}
  - {at: 1m, do: scale, workload: db, to: 2}
expect:
  - {count: launches, at-most: 1}
  - {count: nodes, is: 1}
